"""From a model's name, path or upload to a model that runs."""

from pathlib import Path
from typing import TypeAlias

from nms_core.data.coco import COCO_NAMES
from nms_core.detect.hub import GENERAL
from nms_core.detect.model import Model
from nms_core.detect.networks import onnx_network, ultralytics_network
from nms_core.detect.people import PeopleDetector
from nms_core.detect.yolo import YoloModel
from nms_core.formats import NamedFile
from nms_core.formats.common.parsed import Size
from nms_core.model.errors import InputError

BUILT_IN = "people"

ModelSource: TypeAlias = str | Path | NamedFile


def _general() -> Model:
    if not GENERAL.fetched:
        raise InputError(
            f"{GENERAL.title} has not been downloaded. On the app's Data page, click"
            f' "{GENERAL.offer}"; or save {GENERAL.file_name} from {GENERAL.page}'
            f" as {GENERAL.path}."
        )
    # OpenCV's own demo feeds this conversion RGB, where the original YOLOX takes BGR.
    metadata = {"names": list(COCO_NAMES), "colours": "RGB"}
    network = onnx_network(GENERAL.path)
    return YoloModel(network._replace(name=GENERAL.title, metadata=metadata), "yolox")


def open_model(
    source: ModelSource,
    head: str | None = None,
    input_size: Size | None = None,
    *,
    allow_pt: bool = False,
) -> Model:
    """`source` is BUILT_IN, GENERAL.name, a path, or an uploaded ONNX file.

    A .pt file can run any code as it loads, so only the command line sets `allow_pt`.
    """
    if isinstance(source, NamedFile):
        return YoloModel(onnx_network(source), head, input_size)
    if str(source) in (BUILT_IN, GENERAL.name) and not Path(source).is_file():
        return PeopleDetector() if str(source) == BUILT_IN else _general()
    path = Path(source)
    try:
        is_pt = allow_pt and path.suffix.lower() == ".pt"
        network = ultralytics_network(path) if is_pt else onnx_network(path)
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from None
    return YoloModel(network, head, input_size)
