"""ONNX's NonMaxSuppression operator, run by ONNX Runtime."""

from nms_core.tuning.frameworks.common.plan import Plan
from nms_core.tuning.frameworks.common.scaffold import RANKS, function_snippet
from nms_core.tuning.frameworks.common.target import Ability, Snippet, Target

_IMPORTS = "import numpy as np\nimport onnxruntime\nfrom onnx import TensorProto, helper"
_SUPPRESS = f"""
def _session():
    types = {{"boxes": TensorProto.FLOAT, "scores": TensorProto.FLOAT}}
    types.update(most=TensorProto.INT64, iou=TensorProto.FLOAT)
    graph = helper.make_graph(
        [helper.make_node("NonMaxSuppression", list(types), ["kept"])],
        "nms",
        [helper.make_tensor_value_info(name, kind, None) for name, kind in types.items()],
        [helper.make_tensor_value_info("kept", TensorProto.INT64, None)],
    )
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 11)])
    return onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )


SESSION = _session()


def _suppress(boxes, iou_threshold):
    inputs = {{
        "boxes": boxes[None, :, [1, 0, 3, 2]].astype(np.float32),  # y1, x1, y2, x2
        {RANKS}
        "scores": np.arange(len(boxes), 0, -1, dtype=np.float32)[None, None],
        "most": np.array([len(boxes)], dtype=np.int64),  # left out, it would keep nothing
        "iou": np.array([iou_threshold], dtype=np.float32),
    }}
    return SESSION.run(None, inputs)[0][:, 2]
"""


def _write(plan: Plan) -> Snippet:
    note = "It needs the packages onnx and onnxruntime."
    return function_snippet(plan, "onnxruntime", _IMPORTS, _SUPPRESS, note)


ONNX_RUNTIME = Target("onnxruntime", "ONNX Runtime", _write, (Ability("greedy"),))
