"""What runs a neural network: ONNX Runtime, or the user's own Ultralytics."""

import ast
import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nms_core.detect.model import library
from nms_core.formats import NamedFile
from nms_core.formats.common.head_layouts import Array
from nms_core.model.errors import InputError

_TYPES: dict[str, type[np.number[Any]]] = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(uint8)": np.uint8,
}
_STANDARD_DOMAINS = ("", "ai.onnx")
_ERRORS_ONLY_IF_FATAL = 4


class Network(NamedTuple):
    name: str
    run: Callable[[Array], list[Array]]
    input_shape: list[Any]  # of one batch of images; a side that is not an int can be chosen
    input_type: type[np.number[Any]]
    metadata: Mapping[str, Any]  # as Ultralytics writes it: task, names, imgsz, end2end, args
    fingerprint: str


def _literal(text: str) -> Any:
    """Ultralytics writes its metadata as Python literals."""
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text


def _messages(message: Any) -> Iterator[Any]:
    """An ONNX model and everything within it: subgraphs, functions, attributes and tensors."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _messages(inner)


def _not_onnx(name: str) -> InputError:
    hint = " Export it to ONNX first." if name.endswith((".pt", ".pth", ".weights")) else ""
    return InputError(f"{name} cannot be loaded as an ONNX model.{hint}")


def _parsed(file: NamedFile) -> list[Any]:
    onnx = library("onnx")
    try:
        return list(_messages(onnx.ModelProto.FromString(file.data)))
    except Exception:  # protobuf's errors differ with its implementation
        raise _not_onnx(file.name) from None


def _check_self_contained(upload: NamedFile) -> None:
    for part in _parsed(upload):
        kind = part.DESCRIPTOR.name
        if kind == "TensorProto" and (part.external_data or part.data_location):
            raise InputError(
                f"{upload.name} keeps weights in other files, which an uploaded model may not"
                " open. Export it as one file, or start the app with --model."
            )
        # ONNX Runtime has operators of its own that load files.
        if kind == "NodeProto" and part.domain not in _STANDARD_DOMAINS:
            raise InputError(
                f"{upload.name} uses an operator from outside the ONNX standard, which an uploaded"
                " model may not. Start the app with --model to run it."
            )


def _fingerprint(path: Path) -> str:
    """Of the model, and of the files that hold its weights where they lie outside it."""
    data = path.read_bytes()
    digest = hashlib.sha256(data)
    for beside in sorted(path.parent.iterdir()):
        is_named = beside.suffix != path.suffix and b"\n\x08location" in data
        if is_named and beside.is_file() and os.fsencode(beside.name) in data:
            with beside.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def onnx_network(source: Path | NamedFile) -> Network:
    onnxruntime = library("onnxruntime")
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_ERRORS_ONLY_IF_FATAL)
    options = onnxruntime.SessionOptions()
    # Its idle threads would otherwise spin on the cores that decode the next photo.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    content: str | bytes
    if isinstance(source, NamedFile):
        _check_self_contained(source)
        options.add_session_config_entry("session.load_model_format", "ONNX")
        name, content = source.name, source.data
        fingerprint = hashlib.sha256(source.data).hexdigest()
    else:
        name, content, fingerprint = str(source), str(source), _fingerprint(source)
    available = onnxruntime.get_available_providers()
    providers = [provider for provider in available if provider.startswith(("CUDA", "CPU"))]
    try:
        session = onnxruntime.InferenceSession(content, options, providers=providers)
    except Exception as error:  # its errors share no base class of their own
        raise InputError(f"{_not_onnx(name)} {error}") from None
    inputs = session.get_inputs()
    shape = inputs[0].shape if len(inputs) == 1 else []
    if len(shape) != 4 or 3 not in (shape[1], shape[3]) or inputs[0].type not in _TYPES:
        given = ", ".join(f"{one.name} {one.shape}" for one in inputs)
        raise InputError(f"{name} should take one batch of colour images, but takes {given}.")
    input_name, notes = inputs[0].name, session.get_modelmeta().custom_metadata_map
    return Network(
        name,
        lambda batch: session.run(None, {input_name: batch}),
        shape,
        _TYPES[inputs[0].type],
        {key: _literal(text) for key, text in notes.items()},
        fingerprint,
    )


def ultralytics_network(path: Path) -> Network:
    """A .pt file, set up as `predict` sets it up. Loading one runs the code in it."""
    fingerprint = _fingerprint(path)  # first: Ultralytics would download a file that is missing
    for key, value in {"OFFLINE": "true", "AUTOINSTALL": "false", "VERBOSE": "false"}.items():
        os.environ.setdefault(f"YOLO_{key}", value)
    try:
        import torch
        import ultralytics
    except ImportError:
        raise InputError(
            f"{path} needs Ultralytics, which is not installed here. Install it, or export the"
            f" model where it is: yolo export model={path.name} format=onnx"
        ) from None
    try:
        model = ultralytics.YOLO(str(path))
        model.predict(np.zeros((32, 32, 3), np.uint8), rect=False, verbose=False, save=False)
    except Exception as error:
        raise InputError(f"{path} cannot be loaded by Ultralytics: {error}") from None
    backend = model.predictor.model

    def run(batch: Array) -> list[Array]:
        with torch.inference_mode():
            outputs = backend(torch.from_numpy(batch).to(backend.device))
        first = outputs[0] if isinstance(outputs, list | tuple) else outputs
        if model.task != "segment":
            tensors = [first]
        else:  # the prototypes have moved between versions
            tensors = list(first) if isinstance(first, tuple) else [first, outputs[1][-1]]
        return [tensor.cpu().numpy() for tensor in tensors]

    metadata = {
        "task": model.task,
        "head": type(model.model.model[-1]).__name__,
        "names": model.names,
        "imgsz": list(model.predictor.imgsz),
        "end2end": getattr(backend, "end2end", False),
    }
    shape = [1, 3, "height", "width"]
    return Network(
        str(path), run, shape, np.float32, metadata, fingerprint + ultralytics.__version__
    )
