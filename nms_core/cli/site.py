"""Write the course as files for any web host: lessons, exercises, the player and a code check.

The first build fetches Python for the browser (12 MB) through npm and pip, and keeps it.
"""

import argparse
from pathlib import Path

from nms_core.cli.options import notice
from nms_core.formats.common.outputs import write_file
from nms_core.model.errors import InputError

_MARK = "made-by-nms-explorer.txt"  # lists the files, so that a later build removes only its own


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="new, empty, or a site to bring up to date")
    parser.add_argument("--lessons", type=Path, metavar="FOLDER", help="your own lessons, too")


def _earlier_files(folder: Path) -> set[str]:
    if (folder / _MARK).is_file():
        return set((folder / _MARK).read_text(encoding="utf-8").splitlines())
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the site.")
    return set()


def run(arguments: argparse.Namespace) -> None:
    from nms_core.lessons.course import load_course
    from nms_core.site.build import site_files

    folder: Path = arguments.folder
    earlier = _earlier_files(folder)
    files = site_files(load_course(arguments.lessons), notice)
    for name in sorted(files.keys() - earlier):
        if (folder / name).exists() and (folder / name).read_bytes() != files[name]:
            raise InputError(f"The site would replace {folder / name}. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_file(folder / _MARK, "\n".join(sorted(files.keys() | earlier)))
    for name, content in files.items():  # the pages last, once all that they name is there
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_file(folder / name, content)
    for path in list(folder.glob("assets/**/*")):
        if path.relative_to(folder).as_posix() in earlier - files.keys():
            path.unlink()
    write_file(folder / _MARK, "\n".join(sorted(files)))
    notice(f"Wrote {folder}. To try it: python -m http.server --bind 127.0.0.1 -d {folder}")
