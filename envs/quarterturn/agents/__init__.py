"""Opponents, by name or from a user's own function."""

import os
from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import mcts, search
from quarterturn.agents.alphabeta import AlphaBetaAgent
from quarterturn.agents.base import Agent, Evaluator, Policy, PolicyAgent, RandomAgent
from quarterturn.agents.by_seat import SeatedAgent
from quarterturn.agents.evaluators import BaselineAgent, FunctionAgent, NetworkAgent
from quarterturn.agents.greedy import GreedyAgent
from quarterturn.agents.names import Name, is_weight_file
from quarterturn.agents.perfect import PerfectAgent
from quarterturn.core.errors import OptionError, quote, unknown, whole_number
from quarterturn.networks import baseline
from quarterturn.networks.network import Network
from quarterturn.networks.weights import load_weights
from quarterturn.solving.alphabeta import MAX_DEPTH

AgentLike: TypeAlias = str | os.PathLike[str] | Agent | Policy | Mapping[int, "AgentLike"]

MAX_TEMPERATURE = 1000
FORMS = ("random", "greedy", "mcts:N", "alphabeta:D", "perfect", *baseline.NAMES, "FILE.npz", "FILE.onnx")

# The agents with no evaluator: what makes one, and the meaning and range of the number after its colon.
_MAKERS: dict[str, tuple[Callable[..., Agent], tuple[str, int, int] | None]] = {
    "random": (RandomAgent, None),
    "greedy": (GreedyAgent, None),
    "mcts": (mcts.MctsAgent, ("simulations", 1, mcts.MAX_SIMULATIONS)),
    "alphabeta": (AlphaBetaAgent, ("depth", 1, MAX_DEPTH)),
    "perfect": (PerfectAgent, None),
}


def agent(
    spec: AgentLike | Evaluator,
    seed: int | None = None,
    *,
    simulations: int | None = None,
    temperature: float | None = None,
    dtype: DTypeLike = "int8",
) -> Agent:
    """An agent from a name, a weight file, a policy, or a dict of these by seat. An Agent is returned as it is.

    With `simulations` or a `temperature`, a function is an evaluator. `dtype` is that of the observations it gets.
    """
    is_plain = simulations is None and temperature is None
    if isinstance(spec, Agent):
        if not is_plain:
            raise spec.error("it has its settings already; make another from its name or function", OptionError)
        return spec
    if isinstance(spec, str | os.PathLike):
        made = _named(Name.read(os.fspath(spec)).with_settings(simulations, temperature), seed)
        made.recipe = made.name
        return made
    if isinstance(spec, Mapping):
        if not spec or set(spec) != set(range(len(spec))):
            raise OptionError(f"a dict of agents has the seats 0, 1 and so on for keys, not {quote([*spec])}")
        seats = range(len(spec))
        return SeatedAgent(
            seed, [agent(spec[seat], simulations=simulations, temperature=temperature, dtype=dtype) for seat in seats]
        )
    if not callable(spec):
        raise OptionError(f"an agent is a name, a weight file or a function, not {quote(spec)}")
    name = getattr(spec, "__name__", type(spec).__name__)
    if isinstance(spec, Network):
        return NetworkAgent(name, seed, *_settings(name, simulations, temperature), spec)
    if is_plain:
        return PolicyAgent(name, seed, spec, dtype)
    return FunctionAgent(name, seed, *_settings(name, simulations, temperature), spec, dtype)


def _named(name: Name, seed: int | None) -> Agent:
    text, kind, number, temperature = name
    if is_weight_file(kind):
        return NetworkAgent(text, seed, *_settings(text, number, temperature), load_weights(kind))
    if kind in baseline.NAMES:
        return BaselineAgent(text, seed, *_settings(text, number, temperature), kind)
    make, setting = _MAKERS.get(kind, (None, None))
    if make is None or (setting is None and number is not None):
        raise unknown("agent", text, FORMS)
    if temperature not in (None, 0):
        raise OptionError(f"agent {quote(text)}: only a network or an evaluator has a temperature")
    if setting is None:
        return make(text, seed)
    what, low, high = setting
    return make(text, seed, whole_number(f"agent {quote(text)}: the {what} after the colon", number, low, high))


def _settings(name: str, simulations: object, temperature: object) -> tuple[int, float]:
    """An evaluator's, checked."""
    count, heat = (0 if setting is None else setting for setting in (simulations, temperature))
    if not isinstance(heat, int | float | np.integer | np.floating) or not 0 <= heat <= MAX_TEMPERATURE:
        cause = f"the temperature must be a number from 0 to {MAX_TEMPERATURE:,}, not {quote(heat)}"
        raise OptionError(f"agent {quote(name)}: {cause}")
    return whole_number(f"agent {quote(name)}: the simulations", count, 0, search.MAX_SIMULATIONS), float(heat)
