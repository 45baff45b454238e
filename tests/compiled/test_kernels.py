"""When the compiler is used, and what happens when its cache is damaged. Each in a new process."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nms_core as nms
from nms_core import compiled
from tests.methods.scenes import LAYOUTS, scene

ROOT = Path(nms.__file__).parents[1]
SMALL_SCENES = """
import numpy as np, nms_core as nms
boxes, scores = [[0, 0, 100, 100], [25, 0, 125, 100], [50, 0, 150, 100]], [0.9, 0.8, 0.7]
for method in nms.METHODS:
    nms.suppress(boxes, scores, method=method)
    trace = nms.explain(boxes, scores, method=method)
    trace.why(1), trace.matrices(-1, trace.ranked)
nms.suppress(boxes, scores, masks=np.eye(9).reshape(9, 3, 3)[:3])
nms.suppress([[0, 0, 9, 4, 1]], [1], box_format="cxcywhr")
print(nms.suppress(boxes, scores).indices)
"""
DOUBLING = """
import numpy as np
from nms_core.compiled import kernel, when_compiling

@kernel
def double(values):
    return 2 * values[-1]

with when_compiling(lambda: print("compiling")):
    print(double(np.arange(10_000)))
"""


def python(folder, code):
    script = folder / "script.py"
    if not script.exists():
        script.write_text(code, "utf-8")
    variables = {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, script], env=os.environ | variables, capture_output=True, text=True
    )
    assert not done.returncode and not done.stderr, done.stderr
    return done.stdout.split()


def test_small_inputs_do_not_even_import_numba(tmp_path):
    code = f"{SMALL_SCENES}import sys; print('numba' in sys.modules)"
    assert python(tmp_path, code) == ["[0", "2]", "False"]


def test_numpy_and_msgspec_are_enough_for_any_size(tmp_path):
    others = "numba", "llvmlite", "PIL", "yaml", "pandas", "pyarrow", "streamlit", "matplotlib"
    code = f"import sys; sys.modules.update(dict.fromkeys({others}))\n{SMALL_SCENES}"
    code += "print(len(nms.suppress(boxes * 400, scores * 400).indices))"
    assert python(tmp_path, code) == ["[0", "2]", "2"]


def test_a_few_hundred_boxes_are_not_compiled_for(tmp_path):
    code = """
import nms_core as nms
from nms_core.compiled import when_compiling
with when_compiling(lambda: print("compiling")):
    print(len(nms.suppress([[0, 0, 9, 9]] * 300, [0.5] * 300).indices))
"""
    assert python(tmp_path, code) == ["1"]


def _flip_the_middle(content):
    middle = len(content) // 2
    return (
        content[:middle] + bytes(byte ^ 1 for byte in content[middle:][:8]) + content[middle + 8 :]
    )


def test_a_damaged_cache_heals(tmp_path):
    """This also fails if numba drops one of the private names that `backend` relies on."""
    assert python(tmp_path, DOUBLING) == ["compiling", "19998"]
    for pattern, damage in [
        ("*.nbi", lambda content: b""),
        ("*.nbc", lambda content: b""),
        ("*.nbi", lambda content: content[: len(content) // 2]),
        ("*.nbc", _flip_the_middle),
    ]:
        (file,) = tmp_path.rglob(f"script.double{pattern}")
        file.write_bytes(damage(file.read_bytes()))
        assert python(tmp_path, DOUBLING) == ["compiling", "19998"]
    assert python(tmp_path, DOUBLING) == ["19998"]


def test_an_edit_to_a_helper_in_another_file_renews_the_cache(tmp_path):
    helper = "from nms_core.compiled import inner\n@inner\ndef factor():\n    return {}\n"
    code = "from helper import factor\n" + DOUBLING.replace("2 *", "factor() *")
    for factor in (2, 30):
        (tmp_path / "helper.py").write_text(helper.format(factor), "utf-8")
        assert python(tmp_path, code) == ["compiling", str(9999 * factor)]


@pytest.mark.parametrize("method", nms.METHODS)
def test_plain_and_compiled_decide_alike_to_the_last_bit(method):
    for layout in LAYOUTS:
        arrays, traces = scene(3, 40 if layout.__name__ == "pile" else 270, layout, classes=1), []
        for how in ("plain", "compiled"):
            with compiled.mode(how):
                traces.append(nms.explain(*arrays, method))
        for name in traces[0].decisions.dtype.names:
            np.testing.assert_array_equal(*(trace.decisions[name] for trace in traces))
