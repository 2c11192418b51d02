"""Weight files: an .npz of the residual network's parameters, or an ONNX model. Nothing in one is ever unpickled."""

from __future__ import annotations

import io
import json
import os
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np

from quarterturn.core import registry
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import QuarterturnError, quote, whole_number
from quarterturn.core.game import Game
from quarterturn.extras import require
from quarterturn.jit.arrays import Array
from quarterturn.networks.network import Network
from quarterturn.networks.onnx_runtime import OnnxNetwork, parts_of
from quarterturn.networks.residual import Architecture, ResidualNetwork, parameter_shapes
from quarterturn.outputs import WEIGHTS, write_output

FORMAT = 1
SUFFIXES = (".npz", ".onnx")
MAX_BYTES = 2**28  # of all that a file holds, unpacked
_HEADER = "quarterturn"


def save_weights(path: str | os.PathLike[str], game: Game, parameters: Mapping[str, Any]) -> None:
    """Write the built-in network's parameters as a weight file, for `quarterturn.agent` to play.

    The file is an .npz of float arrays. Its entry `quarterturn` is JSON text with `format` (1), `game`, `version` and
    `options`, and from a training run also `steps`.

    Args:
        path: The file, whose name must end in .npz. Only a weight file is replaced, whole or not at all.
        game: The game that the network was trained on.
        parameters: Arrays, or tensors on the CPU, named and shaped as in the `state_dict` of the built-in network
            without its `ending` and `gain`. It may have any width and depth, and be dense or not.

    Raises:
        QuarterturnError: If a parameter is missing, unknown, of the wrong shape or not finite, or all exceed 256 MB.
    """
    if not os.fspath(path).lower().endswith(".npz"):  # or `agent` would take it for an agent's name
        raise QuarterturnError(f"a weight file's name must end in .npz, unlike {os.fspath(path)!r}")
    content = npz_content(game, parameters)
    with write_output(path, WEIGHTS) as file:
        file.write(content)


def npz_content(game: Game, parameters: Mapping[str, Any], steps: int | None = None) -> bytes:
    """The file for the built-in network. Raises unless `load_weights` would accept it."""
    if not isinstance(parameters, Mapping):
        raise QuarterturnError(f"the parameters must be a dict of arrays by name, not a {type(parameters).__name__}")
    arrays: dict[str, Any] = {name: np.asarray(values) for name, values in parameters.items()}
    check_size(sum(array.nbytes for array in arrays.values()))
    _check_parameters(game, arrays)
    content, arrays[_HEADER] = io.BytesIO(), np.array(_header(game, steps))
    np.savez_compressed(content, **arrays)
    _open_archive(content).close()  # its headers count too
    return content.getvalue()


def onnx_content(game: Game, model: Any, steps: int | None = None) -> bytes:
    """The file for an ONNX model, which is tied to the game. Raises unless `load_weights` would accept it."""
    for part in parts_of(model):  # exporters leave stack traces there, with the author's paths
        for field in {"metadata_props", "doc_string"}.intersection(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
    model.metadata_props.add(key=_HEADER, value=_header(game, steps))
    content: bytes = model.SerializeToString()
    _read_onnx(io.BytesIO(content))
    return content


def load_weights(path: str | os.PathLike[str]) -> Network:
    """Open a weight file. Nothing in it is ever unpickled.

    Args:
        path: An .npz file of the built-in network, or an .onnx file from any framework.

    Returns:
        The network, which is an agent and an evaluator. Its `game` is the one that it was trained on, and its `steps`
        are the actions that its run had played; each is None if the file does not say. `why_not(game)` gives the
        reason why it was not made for a game, or None.

    Raises:
        QuarterturnError: If the file is missing, damaged, of a newer format, or holds more than 256 MB.
    """
    name = repr(os.fspath(path))
    try:
        with open(path, "rb") as file:
            return _read_onnx(file) if os.fspath(path).lower().endswith(".onnx") else _read_npz(file)
    except QuarterturnError as error:
        raise QuarterturnError(f"cannot use the weight file {name}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise QuarterturnError(f"cannot open the weight file {name}: {error.strerror}") from None
    except ImportError:
        raise
    except Exception as error:  # each library has errors of its own, and damage can reach any
        raise QuarterturnError(
            f"{name} is damaged or is not a weight file, in which pickled objects are never loaded: {quote(error)}"
        ) from None


def check_size(size: int) -> None:
    """Raise if a weight file may not hold `size` bytes."""
    if size > MAX_BYTES:
        raise QuarterturnError(f"the network is larger than a weight file's limit of {MAX_BYTES >> 20} MB")


def _header(game: Game, steps: int | None) -> str:
    header = {"format": FORMAT, "game": game.name, "version": game.version, "options": options_as_text(game.options)}
    return json.dumps(header if steps is None else header | {"steps": steps})


def _with_steps(network: Network, header: str | None) -> Network:
    if header and (steps := json.loads(header).get("steps")) is not None:
        network.steps = whole_number("its steps", steps, 0)
    return network


def _game_of(text: str) -> Game:
    try:
        header = json.loads(text)
        if whole_number("its format", header["format"], 1) > FORMAT:
            raise QuarterturnError(f"its format is {header['format']}, and this release reads {FORMAT}; upgrade")
        name, options = header["game"], options_as_text({**header["options"], "version": header["version"]})
    except (json.JSONDecodeError, KeyError, TypeError):
        raise QuarterturnError("its quarterturn metadata must be JSON with format, game, version and options") from None
    return registry.game_from_text(name, options)


def _read_onnx(file: BinaryIO) -> Network:
    check_size(len(content := file.read(MAX_BYTES + 1)))
    model = require("onnx", "onnx").ModelProto()
    try:
        model.ParseFromString(content)
    except require("google.protobuf.message", "onnx").DecodeError:
        model.Clear()
    if not model.graph.node:
        raise QuarterturnError("it is damaged, or is not an ONNX model")
    header = {entry.key: entry.value for entry in model.metadata_props}.get(_HEADER)
    return _with_steps(OnnxNetwork(model, None if header is None else _game_of(header)), header)


def _open_archive(file: BinaryIO) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    check_size(sum(member.file_size for member in archive.infolist()))
    return archive


def _read_npz(file: BinaryIO) -> Network:
    with _open_archive(file) as archive:
        # Reading a member whole verifies its checksum, which np.load would not.
        arrays = {name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()}
    if _HEADER not in arrays:
        raise QuarterturnError("it has no quarterturn header; write it with quarterturn.save_weights")
    game = _game_of(header := arrays.pop(_HEADER).item())
    _check_parameters(game, arrays)
    return _with_steps(ResidualNetwork(game, arrays), header)


def _check_parameters(game: Game, arrays: Mapping[str, Array]) -> None:
    check_shapes(game, arrays)
    for name, array in sorted(arrays.items()):
        if array.dtype.kind != "f" or not np.isfinite(array).all():
            raise QuarterturnError(f"{name} must hold finite floating-point numbers, as float16, float32 or float64")


def check_shapes(game: Game, arrays: Mapping[str, Any]) -> None:
    """Raise unless these are the built-in network's parameters for this game, at any width and depth."""
    expected = parameter_shapes(game, *Architecture.of(arrays))
    for name in sorted({*expected, *arrays}):
        if name not in expected or name not in arrays:
            raise QuarterturnError(f"the parameter {quote(name)} is {'missing' if name in expected else 'unknown'}")
        if arrays[name].shape != expected[name]:
            raise QuarterturnError(f"{name} has shape {arrays[name].shape}, but {game} needs {expected[name]}")
