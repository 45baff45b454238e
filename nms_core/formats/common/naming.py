"""Where each file came from, and which images of several files are the same photo."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

from nms_core.formats.common.files import File, shared_steps, split_name
from nms_core.formats.common.parsed import Coder, Parsed
from nms_core.formats.common.photos import Photos
from nms_core.model import ImageInfo
from nms_core.model.checks import Ints


def telling_apart(paths: Iterable[str]) -> dict[str, str]:
    """Each path without the folders that all begin or end with."""
    steps = {path: path.split("/") for path in paths}
    start = len(shared_steps(steps))
    end = len(shared_steps("/".join(reversed(own[start:])) for own in steps.values()))
    return {path: "/".join(own[start : len(own) - end]) or own[-1] for path, own in steps.items()}


def _name(image: ImageInfo, stem: str) -> str:
    """A file name before an id; but a label file's own stem outlives the name inside it."""
    return image.file_name if image.file_name and image.id != stem else str(image.id)


def _names(parsed: Parsed) -> list[str]:
    stem = split_name(parsed.name)[1]
    return [_name(image, stem) for image in parsed.images]


def keep_namesakes_apart(files: list[Parsed]) -> bool:
    """Frame 1 of two sequences, or train/1.txt and val/1.txt, are different images."""
    scoped = [(parsed, parsed.scope) for parsed in files if parsed.scope is not None]
    labels = telling_apart({scope for _, scope in scoped})
    scopes = defaultdict(set)
    for parsed, scope in scoped if len(labels) > 1 else ():
        for name in _names(parsed):
            scopes[name].add(scope)
    if all(len(own) == 1 for own in scopes.values()):
        return False
    for parsed, scope in scoped:
        if label := labels[scope]:
            parsed.images = [
                replace(i, id=f"{label}/{i.id}", file_name=i.file_name and f"{label}/{i.file_name}")
                for i in parsed.images
            ]
    return True


def _keys(files: list[Parsed]) -> list[list[Hashable]]:
    names = [_names(parsed) for parsed in files]
    owners = defaultdict(set)  # an image with no file name is the one that has its id or stem
    for parsed, own in zip(files, names, strict=True):
        for image, name in zip(parsed.images, own, strict=True):
            if name == image.file_name:
                owners[str(image.id)].add(name)
                owners[split_name(name)[1]].add(name)
    keys: list[list[Hashable]] = []
    for parsed, own in zip(files, names, strict=True):
        keys.append([])
        seen = Counter[str]()
        for image, name in zip(parsed.images, own, strict=True):
            if name != image.file_name and len(owners.get(name, ())) == 1:
                [name] = owners[name]
            keys[-1].append((name, seen[name]))  # one file's images are never joined
            seen[name] += 1
    return keys


def joined_images(files: list[Parsed]) -> tuple[list[ImageInfo], list[Ints]]:
    """The distinct images by first mention, and for each file the place of its own among them."""
    coder = Coder()
    lone = [[str(image.id) for image in files[0].images]]
    places = [coder(keys) for keys in (_keys(files) if len(files) > 1 else lone)]
    images: dict[int, ImageInfo] = {}
    for parsed, own in zip(files, places, strict=True):
        for place, image in zip(own.tolist(), parsed.images, strict=True):
            first = images.setdefault(place, image)
            if first is not image:
                sized = first if first.width else image
                name, group = first.file_name or image.file_name, first.group or image.group
                images[place] = ImageInfo(first.id, name, sized.width, sized.height, group)
    joined = list(images.values())
    if len({str(image.id) for image in joined}) < len(joined):  # each file counted from 0
        joined = [replace(image, id=image.file_name or image.id) for image in joined]
    return joined, places


def name_after_photo(files: list[Parsed], photos: Photos, others: list[ImageInfo]) -> None:
    """One photo and one unnamed list of boxes belong together."""
    if len(photos) != 1 or len(files) != 1 or len(files[0].images) != 1:
        return
    [image], [photo] = files[0].images, photos.files
    elsewhere = len(others) > 1 or any(i.file_name and not photos.find(i) for i in others)
    unnamed = image.id == split_name(files[0].name)[1] and not image.file_name
    if unnamed and not elsewhere and not photos.find(image):
        files[0].images = [replace(image, file_name=photo.name.rpartition("/")[2])]


def set_origins(files: list[Parsed], side: str, given: list[list[File]]) -> None:
    """Say where each file came from, and within what its images' ids are unique."""
    given_as = {file.name: own for own in given for file in own}
    roots = {id(own): "/".join(shared_steps(file.name for file in own)) for own in given}
    origins = [roots[id(given_as[parsed.name])] for parsed in files]
    if len(set(origins)) == 1:  # one folder: what lies directly in it
        depth = len(shared_steps(parsed.name for parsed in files)) + 1
        origins = ["/".join(parsed.name.split("/")[:depth]) for parsed in files]
    titles = telling_apart(set(origins))
    for parsed, origin in zip(files, origins, strict=True):
        parsed.origin = titles[origin]
        if parsed.scope is None:
            folder = split_name(parsed.name)[0]
            numbered = all(isinstance(i.id, int) and not i.file_name for i in parsed.images)
            named = any(image.file_name for image in parsed.images)
            if side == "truth":
                parsed.scope = parsed.name if numbered else folder
            elif len(given_as[parsed.name]) > 1 and not named:
                parsed.scope = folder
