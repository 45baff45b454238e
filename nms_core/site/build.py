"""Gather a site's files: pages, script, Python, and the first picture of each common address."""

import base64
import hashlib
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from urllib.parse import urlencode

import msgspec

from nms_core import samples
from nms_core.learn import assets
from nms_core.learn.place import every_place
from nms_core.lessons import checker
from nms_core.lessons.lesson import Course, Lesson
from nms_core.lessons.reference import reference_html
from nms_core.methods import METHODS
from nms_core.model.errors import InputError
from nms_core.paths import SAMPLE_DATA
from nms_core.site import runtime
from nms_core.site.pages import PackedCourse, Pages

Files = dict[str, bytes]  # by path within the site
Address = tuple[str, dict[str, str]]  # a page and its query

PAGES = {"explore": "", "compare": "compare/", "learn": "learn/", "write": "write/"}
_HERE = Path(__file__).parent
_MODULES = (
    "python.js",
    "first.js",
    "choices.js",
    "scene-page.js",
    "learn-page.js",
    "write-page.js",
    "site.js",
)
_APP_ONLY = ("_app", "cli", "ui", "detect", "tuning")
_VISIT = "any-visit"  # the browser puts its own name for the visit in place of this
_PHOTO = re.compile(r'"data:image/(png|jpeg);base64,([^"\\]+)"')


def _add(files: Files, name: str, content: bytes) -> str:
    """Under a path that changes with its content, so that no browser keeps a stale copy."""
    stem, _, suffix = name.rpartition(".")
    path = f"assets/{stem}-{hashlib.sha256(content).hexdigest()[:12]}.{suffix}"
    files[path] = content
    return path


def _packed(course: Course) -> bytes:
    for lesson in course.values():
        if isinstance(lesson, InputError):
            raise lesson
    lessons = [lesson.written for lesson in course.values() if isinstance(lesson, Lesson)]
    return msgspec.json.encode(PackedCourse(lessons, reference_html()))


def _python(packed_course: bytes) -> bytes:
    """Our package, the samples and the lessons, as they lie in a checkout."""
    package, members = _HERE.parent, {"course.json": packed_course}
    for path in [*package.rglob("*.py"), *package.rglob("*.txt")]:
        if path.relative_to(package).parts[0] not in _APP_ONLY:
            members[path.relative_to(package.parent).as_posix()] = path.read_bytes()
    for path in [*SAMPLE_DATA.glob("scenes/*"), *SAMPLE_DATA.glob("photos/*")]:
        members[path.relative_to(SAMPLE_DATA.parent).as_posix()] = path.read_bytes()
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in sorted(members):
            archive.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _common_addresses(course: Course) -> Iterator[list[Address]]:
    """In groups that mean the same."""
    for at, place in enumerate(every_place(course)):
        queries = [place.query(), place.query() | {"part": str(place.part)}]
        yield [("learn", query) for query in ([*queries, {}] if at == 0 else queries)]
    for name in samples.catalogue():
        scenes, own = [{"sample": name}], samples.load(name).method
        scenes += [{}] if name == samples.OPENING else []
        for method in METHODS:
            queries = [scene | {"method": method} for scene in scenes]
            queries += scenes if method == own else []
            yield [("explore", query) for query in queries]
            if method == own:
                yield [("compare", query) for query in queries]


def _first_pictures(files: Files, course: Course, packed_course: bytes) -> dict[str, str]:
    """The worker's own replies, made now. Gives each one's path, by address."""

    def as_file(photo: re.Match[str]) -> str:
        return json.dumps(_add(files, f"photo.{photo[1]}", base64.b64decode(photo[2])))

    paths: dict[str, str] = {}
    for addresses in _common_addresses(course):
        page, query = addresses[0]
        reply = Pages(packed_course).reply(page, json.dumps({"query": query, "visit": _VISIT}))
        path = _add(files, "first/reply.json", _PHOTO.sub(as_file, reply).encode())
        paths |= {f"{page}?{urlencode(sorted(query.items()))}": path for page, query in addresses}
    return paths


def _licences() -> bytes:
    credits = dict.fromkeys(samples.load(name).credit for name in samples.catalogue())
    texts = [path.read_text(encoding="utf-8") for path in sorted(SAMPLE_DATA.glob("licences/*"))]
    notice = (_HERE / "notice.txt").read_text(encoding="utf-8")
    return "\n\n".join([notice, *credits, *texts]).encode()


def _page(folder: str, paths: Mapping[str, str]) -> bytes:
    template = (_HERE / "page.html").read_text(encoding="utf-8")
    return template.format(root="../" if folder else "./", **paths).encode()


def site_files(course: Course, announce: Callable[[str], object]) -> Files:
    """Raises the InputError of the first broken lesson, sooner than publish it."""
    packed, home = _packed(course), f"assets/pyodide-{runtime.PYODIDE.version}/"
    files = {home + name: data for name, data in runtime.runtime_files(announce).items()}
    given = {
        "pages": PAGES,
        "worker": _add(files, "worker.js", (_HERE / "js" / "worker.js").read_bytes()),
        "runtime": home,
        "wheels": [home + wheel.file_name for wheel in runtime.WHEELS],
        "python": _add(files, "python.zip", _python(packed)),
        "first": _first_pictures(files, course, packed),
        "anyVisit": _VISIT,
        "starter": checker.STARTER[checker.STARTER.index("import ") :],  # less its command line
        "checked": {name: METHODS[name].title for name in checker.METHODS},
    }
    own = f"const SITE = {json.dumps(given)};\n" + assets.joined(_HERE / "js" / m for m in _MODULES)
    styles = assets.CONTROLS_CSS.read_bytes() + (_HERE / "site.css").read_bytes()
    paths = {
        "script": _add(files, "site.js", assets.script(own).encode()),
        "styles": _add(files, "site.css", styles),
    }
    files |= {f"{folder}index.html": _page(folder, paths) for folder in PAGES.values()}
    return files | {"licences.txt": _licences(), ".nojekyll": b""}
