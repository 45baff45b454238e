"""Python for the browser: fetched by version when a site is built, checked by hash, and cached."""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from nms_core.formats.common.outputs import write_file
from nms_core.model.errors import InputError
from nms_core.paths import cache_folder

_PYTHON, _PLATFORM = "3.14", "pyemscripten_2026_0_wasm32"
_PUBLIC_NPM = "https://registry.npmjs.org"
_PATIENCE = 600  # seconds
_PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "pyodide-lock.json",
)


class Package(NamedTuple):
    name: str
    version: str
    sha256: str

    @property
    def file_name(self) -> str:
        if self.name == "pyodide":
            return f"{self.name}-{self.version}.tgz"
        tag = f"cp{_PYTHON.replace('.', '')}"
        return f"{self.name}-{self.version}-{tag}-{tag}-{_PLATFORM}.whl"

    def is_at(self, path: Path) -> bool:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


PYODIDE = Package(
    "pyodide", "314.0.7", "66b7949e5a0cba2250b586d7e368bf12fb482800748d182c4618254b685ffaa0"
)
WHEELS = (
    Package("numpy", "2.6.0", "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"),
    Package(
        "msgspec", "0.23.0", "1836f50ad87e7c56600b648a1b75c3bbcce62835cb1f489435fc5fee8d068831"
    ),
)


def _run(command: list[str]) -> None:
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE
    )
    if done.returncode:
        raise OSError(" ".join(done.stderr.strip().splitlines()[-3:]))


def _from_npm(package: Package, folder: str) -> None:
    """npm knows the user's registry, proxy and login. A teacher's machine may well lack it."""
    if npm := shutil.which("npm"):
        _run([npm, "pack", f"{package.name}@{package.version}", "--pack-destination", folder])
        return
    named = os.environ.get("npm_config_registry") or os.environ.get("NPM_CONFIG_REGISTRY")  # noqa: SIM112
    address = f"{(named or _PUBLIC_NPM).rstrip('/')}/{package.name}/-/{package.file_name}"
    with urlopen(address, timeout=_PATIENCE) as response:
        Path(folder, package.file_name).write_bytes(response.read())


def _from_pip(package: Package, folder: str) -> None:
    pip = [sys.executable, "-m", "pip"] if find_spec("pip") else ["pip"]
    target = ["--only-binary=:all:", "--python-version", _PYTHON, "--platform", _PLATFORM]
    wanted = f"{package.name}=={package.version}"
    _run([*pip, "download", "--no-deps", *target, "--dest", folder, wanted])


def fetch(package: Package, announce: Callable[[str], object]) -> Path:
    """Its file in the cache. One that is missing or damaged there is fetched again."""
    kept = cache_folder() / "site" / package.file_name
    if package.is_at(kept):
        return kept
    title = f"{package.name} {package.version} for the browser"
    announce(f"Fetching {title}. It is kept for the next time.")
    with tempfile.TemporaryDirectory() as folder:
        try:
            (_from_npm if package.name == "pyodide" else _from_pip)(package, folder)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(f"{title} cannot be fetched: {error}") from None
        fetched = Path(folder, package.file_name)
        if not package.is_at(fetched):
            raise InputError(f"The registry's {title} does not have the expected hash.")
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_file(kept, fetched.read_bytes())
    return kept


def runtime_files(announce: Callable[[str], object]) -> dict[str, bytes]:
    """By name. Some hosts do not know `.mjs` for a script, so those become `.js`."""
    files = {wheel.file_name: fetch(wheel, announce).read_bytes() for wheel in WHEELS}
    with tarfile.open(fetch(PYODIDE, announce)) as archive:
        for name in _PYODIDE_FILES:
            member = archive.extractfile(f"package/{name}")
            assert member is not None
            files[name.replace(".mjs", ".js")] = member.read()
    return files
