"""Decide which ground-truth image each of the candidates' images is."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import PurePosixPath

from nms_core.data.sampling import best_rows
from nms_core.formats import objects
from nms_core.formats.common.files import split_name
from nms_core.formats.common.photos import name_key
from nms_core.geometry import iou_matrix
from nms_core.model import Boxes, Dataset, Detections, ImageInfo
from nms_core.model.errors import InputError
from nms_core.model.wording import counted, some_of

IN_ORDER = "order"
_CHECKED_IMAGES, _CHECKED_BOXES = 24, 100
ImageMap = str | Mapping[str, str]  # IN_ORDER, or the candidates' name -> the ground truth's
Pairs = dict[int, int]  # position among the candidates -> position in the ground truth
Images = Sequence[ImageInfo]


class ImageMismatch(InputError):
    """No image is on both sides."""


def image_name(image: ImageInfo) -> str:
    return image.file_name or str(image.id)


def _by_id(image: ImageInfo) -> Hashable:
    return str(image.id)


def _by_stem(image: ImageInfo) -> Hashable:
    return name_key(image_name(image))


def _by_folder_and_stem(image: ImageInfo) -> Hashable:
    """Tells train/1 from val/1, whether they lie in images, labels or neither."""
    folders = split_name(image_name(image))[0].split("/")
    telling = [name for name in folders if name.lower() not in ("images", "labels", "img1")]
    return *telling[-1:], _by_stem(image)


def _positions(images: Images, key: Callable[[ImageInfo], Hashable]) -> dict[Hashable, int]:
    """A key that two images share settles nothing, so it is left out."""
    keys = [key(image) for image in images]
    times = Counter(keys)
    return {key: position for position, key in enumerate(keys) if times[key] == 1}


def _join(ours: Images, theirs: Images, key: Callable[[ImageInfo], Hashable]) -> Pairs:
    found = _positions(theirs, key)
    return {at: found[key] for key, at in _positions(ours, key).items() if key in found}


def _extend(pairs: Pairs, others: Pairs) -> Pairs:
    taken = set(pairs.values())
    return {ours: theirs for ours, theirs in others.items() if theirs not in taken} | pairs


def _unnamed(dataset: Dataset[Boxes]) -> bool:
    """Whether this is a bare list of boxes, whose one image is only called after its file."""
    image = dataset.images[0]
    return not image.file_name and image.id in ("", PurePosixPath(dataset.source).stem)


def _by_name(ours: Images, theirs: Images) -> Pairs:
    pairs: Pairs = {}
    for key in (image_name, _by_stem, _by_folder_and_stem):
        if len(pairs) < len(ours):
            pairs = _extend(pairs, _join(ours, theirs, key))
    return pairs


def _by_shared_id(ours: Images, theirs: Images) -> Pairs:
    """Each file counts its images from 0 or 1, so two names outweigh one serial number."""
    return {
        our: their
        for our, their in _join(ours, theirs, _by_id).items()
        if not (ours[our].file_name and theirs[their].file_name)
        or not any(isinstance(image.id, int) for image in (ours[our], theirs[their]))
    }


def _objects_found(candidates: Dataset[Detections], truth: Dataset[Boxes], pairs: Pairs) -> int:
    found = 0
    for our, their in list(pairs.items())[:: len(pairs) // _CHECKED_IMAGES + 1]:
        boxes = candidates.items.boxes[best_rows(candidates, our, _CHECKED_BOXES)]
        labelled = truth.items.boxes[slice(*truth.offsets[their : their + 2])]
        found += int((iou_matrix(labelled, boxes) > 0.5).any(axis=1).sum())
    return found


def _automatic(candidates: Dataset[Detections], truth: Dataset[Boxes]) -> Pairs:
    ours, theirs = candidates.images, truth.images
    if objects.pair_by_position(candidates, truth):
        return {at: at for at in range(len(ours))}
    by_id, by_name = _by_shared_id(ours, theirs), _by_name(ours, theirs)
    # One rule serves the whole set: an id that equals another image's stem must not cross them.
    if by_name and all(image.file_name for image in (*ours, *theirs)):
        return by_name
    numbers_only = all(isinstance(image.id, int) and not image.file_name for image in ours)
    rivals = (by_id, by_name) if numbers_only else (by_name, by_id)
    pairs, other = sorted(rivals, key=len, reverse=True)
    # A bare number may be the other side's id or its photo's stem. The boxes show which.
    if numbers_only and not other.items() <= pairs.items():
        usual, rival = (_objects_found(candidates, truth, each) for each in (pairs, other))
        pairs = other if rival > 2 * usual else pairs
    if not pairs and len(ours) == len(theirs) == 1 and (_unnamed(candidates) or _unnamed(truth)):
        return {0: 0}
    return pairs


def _in_order(ours: Images, theirs: Images) -> Pairs:
    if len(ours) != len(theirs):
        raise InputError(
            f"Images cannot be paired in order: the candidates have {counted(len(ours), 'image')}"
            f" and the ground truth has {len(theirs):,}."
        )

    def order(images: Images) -> list[int]:
        names = [image_name(image) for image in images]
        return sorted(range(len(names)), key=lambda at: (len(names[at]), names[at]))  # 9, then 10

    return dict(zip(order(ours), order(theirs), strict=True))


def _written(image_map: Mapping[str, str], ours: Images, theirs: Images) -> Pairs:
    left, right = _positions(ours, image_name), _positions(theirs, image_name)
    for names, known in (image_map.keys(), left), (image_map.values(), right):
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"The image map names no known image with {some_of(unknown)}.")
    if len(set(image_map.values())) < len(image_map):
        raise InputError("The image map gives one ground-truth image to two of the candidates'.")
    return {left[name]: right[other] for name, other in image_map.items()}


def match_images(
    candidates: Dataset[Detections], truth: Dataset[Boxes], image_map: ImageMap | None
) -> Pairs:
    ours, theirs = candidates.images, truth.images
    if image_map == IN_ORDER:
        return _in_order(ours, theirs)
    if isinstance(image_map, str):
        raise InputError(f'image_map must be "{IN_ORDER}" or a dictionary of names.')
    pairs = _extend(
        _written(image_map, ours, theirs) if image_map else {}, _automatic(candidates, truth)
    )
    if ours and not pairs:
        raise ImageMismatch(
            f"None of the candidates' images ({some_of([*map(image_name, ours)])}) is in the ground"
            f" truth ({some_of([*map(image_name, theirs)]) or 'it has none'})"
            " by file name, stem or id."
        )
    return pairs
