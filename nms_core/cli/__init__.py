"""The `nms-explorer` command.

Each subcommand is a module here with `add_arguments(parser)` and `run(arguments)`, which may
return an exit status. Only the one that is asked for is imported, so that none pays for another's
libraries.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from nms_core.cli.options import notice
from nms_core.model.errors import InputError

COMMANDS = {
    "convert": "print any supported file as CSV",
    "run": "suppress a file's candidates and print the boxes that are kept",
    "tune": "recommend settings from candidates and ground truth",
    "evaluate": "print the metrics of fixed settings; with --require, a gate for CI",
    "detect": "run a detector over photos or video and save its boxes before NMS",
    "export": "save a step as a figure, or a run as a GIF or an offline player",
    "check": "check an implementation of NMS, or mark a folder of them",
    "site": "write the course as a static web site",
}
_BAD_INPUT, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _overview() -> str:
    lines = [f"  {name:<10}{summary}" for name, summary in COMMANDS.items()]
    return "\n".join(["commands (each has its own --help):", *lines])


def _say_compiling() -> None:
    notice("Compiling for this machine. This happens once, and later runs are quick.")


def _dispatch(words: list[str]) -> int:
    if words and not words[0].startswith("-"):
        name = words.pop(0)
        if name not in COMMANDS:
            raise InputError(
                f"{name!r} is not a command. The commands are {', '.join(COMMANDS)}. "
                "To open a file in the app, use --candidates."
            )
        parser = _Parser(prog=f"nms-explorer {name}")
    else:
        name = "serve"
        parser = _Parser(prog="nms-explorer", epilog=_overview())
    command = import_module(f"{__name__}.{name}")
    parser.description = command.__doc__
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    command.add_arguments(parser)
    arguments = parser.parse_args(words)
    from nms_core.compiled import when_compiling  # not for --help: numba is slow to import

    with when_compiling(_say_compiling):
        return command.run(arguments) or 0


def main(words: Sequence[str] | None = None) -> int:
    """Run one command line and give its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results are files in the making: the same bytes under any locale and system.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="\n")
    try:
        status = _dispatch(list(sys.argv[1:] if words is None else words))
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would report the same pipe again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except InputError as error:
        return _refuse(str(error))
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    return status


def launch() -> NoReturn:
    """`main` as a process, with fewer searches for garbage: imports set off hundreds."""
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()  # spares the collections at exit
    sys.exit(status)


def _refuse(message: str) -> int:
    notice(f"nms-explorer: {message}")
    return _BAD_INPUT
