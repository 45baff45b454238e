"""See and tune non-maximum suppression. With no command, this starts the app."""

import argparse
import gc
import os
import socket
import tomllib
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nms_core.addresses import links
from nms_core.cli import options
from nms_core.data import CLASS_MAP_HELP, Workspace
from nms_core.model import Scene
from nms_core.model.errors import InputError
from nms_core.paths import APP_ROOT, APP_SCRIPT

# A host that ends in a number is an IPv4 address, which DNS rebinding cannot produce.
_ANY_IPV4_ADDRESS = [f"*.{last}" for last in range(256)]
_SHARED_UPLOAD_MB = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=version("nms-explorer"))
    add = parser.add_argument_group("server").add_argument
    add("--port", type=int, metavar="N", help="default: the first free port from 8501")
    add(
        "--host",
        default="127.0.0.1",
        metavar="H",
        help="the address to listen on; 0.0.0.0 lets in anyone who can reach this machine "
        "(default: 127.0.0.1, this machine only)",
    )
    add(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="another name by which visitors reach the app, as behind a proxy; may be repeated",
    )
    add(
        "--max-upload",
        type=int,
        metavar="MB",
        help=f"the largest file that a visitor may upload (default: {_defaults()['maxUploadSize']}"
        f"); when others can connect, the sum of their uploads (default: {_SHARED_UPLOAD_MB})",
    )
    add("--no-browser", action="store_true", help="do not open a browser")
    add = parser.add_argument_group("local data to open, for every visitor").add_argument
    add("--candidates", type=Path, metavar="PATH", help="boxes before NMS, or a scene file")
    add("--truth", type=Path, metavar="PATH", help="ground truth: a file, folder or zip")
    add("--lessons", type=Path, metavar="FOLDER", help="lessons of your own, for the Learn page")
    add(
        "--model",
        action="append",
        default=[],
        metavar="FILE",
        help="an ONNX detector that visitors may run on their photos, or `people` for the built-in "
        "one; may be repeated",
    )
    add("--class-map", metavar="MAP", help=CLASS_MAP_HELP)
    options.add_reading(parser, truth=True)


def _defaults() -> dict[str, Any]:
    with (APP_ROOT / ".streamlit" / "config.toml").open("rb") as file:
        return tomllib.load(file)["server"]


def streamlit_flags(arguments: argparse.Namespace) -> list[str]:
    """What this command line changes in .streamlit/config.toml. Flags outrank the environment."""
    if not arguments.host.strip():
        raise InputError("--host is empty. Give an address, such as 127.0.0.1.")
    if arguments.max_upload is not None and arguments.max_upload < 1:
        raise InputError("--max-upload must be at least 1 (MB).")
    local = _defaults()["allowedHosts"]
    names = [*local, *arguments.allow_host]
    if arguments.host not in local:
        machine = socket.gethostname()
        names += [arguments.host, machine, f"{machine.partition('.')[0]}.local", *_ANY_IPV4_ADDRESS]
    changes = {
        "server.address": arguments.host,
        "server.port": arguments.port,
        "server.headless": arguments.no_browser or None,
        "server.maxUploadSize": arguments.max_upload
        or (None if names == local else _SHARED_UPLOAD_MB),
        "browser.gatherUsageStats": False,
    }
    flags = [f"--{name}={value}" for name, value in changes.items() if value is not None]
    return flags + [f"--server.allowedHosts={name}" for name in names]


def checked_port(host: str, port: int | None) -> int:
    """The port, once it is known to be free. With none, any that is."""
    if port is not None and not 0 <= port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            probe.bind((host, port or 0))
            return int(probe.getsockname()[1])
    except OSError as error:
        place = f"{host}, port {port}" if port else host
        raise InputError(
            f"cannot listen on {place}: {error.strerror}. Choose another --port or --host."
        ) from None


def opening_scene(workspace: Workspace) -> Scene:
    if not len(workspace):
        raise InputError("There is no image in these files to open.")
    return links.checked(workspace.scene(workspace.opening_image))


def open_for_everyone(workspace: Workspace) -> None:
    from nms_core.ui import state

    if workspace.problem:  # the Data page offers ways to mend it
        options.notice(str(workspace.problem))
    state.launch.workspace, state.launch.scene = workspace, opening_scene(workspace)


def _allow_models(names: list[str]) -> None:
    from nms_core.detect import open_model
    from nms_core.ui import state

    for name in names:
        open_model(name)  # refuses one that the app could not run
    state.launch.models = tuple(names)


def _add_lessons(folder: Path) -> None:
    from nms_core.lessons.index import FOLDER_VARIABLE

    if not folder.is_dir():
        raise InputError(f"--lessons: {folder} is not a folder.")
    os.environ[FOLDER_VARIABLE] = str(folder.resolve())


def run(arguments: argparse.Namespace) -> None:
    flags = streamlit_flags(arguments)
    checked_port(arguments.host, arguments.port)
    if arguments.candidates or arguments.truth or arguments.images:
        reading = options.reading_keywords(arguments) | {"class_map": arguments.class_map}
        open_for_everyone(Workspace.from_paths(arguments.candidates, arguments.truth, **reading))
    if arguments.model:
        _allow_models(arguments.model)
    if arguments.lessons:
        _add_lessons(arguments.lessons)

    from nms_core.ui import internals

    gc.set_threshold(2_000)  # as in Python 3.13: visitors' garbage must not pile up
    internals.serve(str(APP_SCRIPT), flags)
