"""Weight files: an .npz of a network's parameters and a JSON header. Nothing in one is ever unpickled."""

import functools
import io
import json
import os
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from quarterturn.agents.base import Agent
from quarterturn.agents.network import Network, architecture, parameter_shapes
from quarterturn.agents.search import EvaluatorAgent
from quarterturn.core import registry
from quarterturn.core.definition import Definition
from quarterturn.core.errors import QuarterturnError, quote, whole_number
from quarterturn.core.game import Game
from quarterturn.core.options import options_as_text
from quarterturn.files import atomic_write
from quarterturn.jit.arrays import Array, Bytes, Integers

FORMAT = 1
MAX_BYTES = 2**28  # of all arrays together, unpacked
_HEADER = "quarterturn"


def save_weights(path: str | os.PathLike[str], game: Game, parameters: Mapping[str, Any]) -> None:
    """Write a network's parameters, such as a PyTorch `state_dict` on the CPU, for `quarterturn.agent`."""
    if not os.fspath(path).lower().endswith(".npz"):  # or `agent` would take it for an agent's name
        raise QuarterturnError(f"a weight file's name must end in .npz, unlike {os.fspath(path)!r}")
    arrays: dict[str, Any] = {name: np.asarray(values) for name, values in parameters.items()}
    _check_parameters(game, arrays)
    header = {"format": FORMAT, "game": game.name, "version": game.version, "options": options_as_text(game.options)}
    arrays[_HEADER] = np.array(json.dumps(header))
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays)


def load_weights(path: str | os.PathLike[str]) -> Network:
    """The network in a weight file, as an evaluator. Its `game` is the one that it was trained on."""
    name = repr(os.fspath(path))
    try:
        with open(path, "rb") as file:
            return _read(file)
    except QuarterturnError as error:
        raise QuarterturnError(f"cannot use the weight file {name}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise QuarterturnError(f"cannot open the weight file {name}: {error.strerror}") from None
    except Exception as error:  # zipfile, zlib, json and NumPy each have their own, and damage can reach any
        raise QuarterturnError(
            f"{name} is damaged or is not a weight file, in which pickled objects are never loaded: {quote(error)}"
        ) from None


def _read(file: BinaryIO) -> Network:
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise QuarterturnError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB")
        # Reading a member whole verifies its checksum, which np.load would not.
        arrays = {name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()}
    if _HEADER not in arrays:
        raise QuarterturnError("it has no quarterturn header; write it with quarterturn.save_weights")
    header = json.loads(arrays.pop(_HEADER).item())
    if whole_number("its format", header["format"], 1) > FORMAT:
        raise QuarterturnError(f"its format is {header['format']}, and this release reads {FORMAT}; upgrade")
    game = registry.game_from_text(header["game"], {**header["options"], "version": str(header["version"])})
    _check_parameters(game, arrays)
    return Network(game, arrays)


def _check_parameters(game: Game, arrays: Mapping[str, Array]) -> None:
    expected = parameter_shapes(game, *architecture(arrays))
    for name in sorted({*expected, *arrays}):
        if name not in expected or name not in arrays:
            raise QuarterturnError(f"the parameter {quote(name)} is {'missing' if name in expected else 'unknown'}")
        if arrays[name].shape != expected[name]:
            raise QuarterturnError(f"{name} has shape {arrays[name].shape}, but {game} needs {expected[name]}")
        if arrays[name].dtype.kind != "f" or not np.isfinite(arrays[name]).all():
            raise QuarterturnError(f"{name} must hold finite floating-point numbers")


class NetworkAgent(EvaluatorAgent):
    def __init__(self, name: str, seed: int | None, network: Network, simulations: int) -> None:
        super().__init__(name, seed, network, simulations, "int8")
        self._network = network

    def check(self, game: Game) -> None:
        if cause := self._network.why_not(game):
            raise self.error(cause)

    def choose(self, game: Game, states: Bytes) -> Integers:
        # The network's values are in the rewards that it was trained on, so the search uses those.
        return super().choose(self._network.game, states)


@functools.cache
def _baselines(definition: type[Definition]) -> list[Network]:
    """A game's baselines are the weight files in the folder `baselines` beside its definition."""
    source = getattr(sys.modules[definition.__module__], "__file__", None)
    return [load_weights(path) for path in sorted(Path(source).parent.glob("baselines/*.npz"))] if source else []


class BaselineAgent(Agent):
    """Plays with whichever of a game's shipped networks fits its options."""

    def __init__(self, name: str, seed: int | None, simulations: int = 0) -> None:
        super().__init__(name, seed)
        self._simulations = simulations

    def check(self, game: Game) -> None:
        self._network(game)

    def choose(self, game: Game, states: Bytes) -> Integers:
        seed = int(self.random.integers(2**63))
        return NetworkAgent(self.name, seed, self._network(game), self._simulations).choose(game, states)

    def _network(self, game: Game) -> Network:
        shipped = _baselines(type(game._engine.definition))
        for network in shipped:
            if not network.why_not(game):
                return network
        others = " and for ".join(
            ", ".join(f"{name}={quote(value)}" for name, value in network.game._engine.fixed_options.items())
            for network in shipped
        )
        raise self.error(f"none ships for {game}" + (f", only for {others}" if others else "") + "; use mcts:N")
