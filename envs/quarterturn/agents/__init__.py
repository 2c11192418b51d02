"""Opponents, by name or from a user's own function."""

import os
import re
from collections.abc import Callable
from typing import TypeAlias

from numpy.typing import DTypeLike

from quarterturn.agents import mcts, search
from quarterturn.agents.alphabeta import AlphaBetaAgent, GreedyAgent
from quarterturn.agents.base import Agent, Policy, PolicyAgent, RandomAgent
from quarterturn.agents.baseline import BaselineAgent, NetworkAgent
from quarterturn.agents.network import Network
from quarterturn.agents.perfect import PerfectAgent
from quarterturn.agents.weights import load_weights
from quarterturn.core.errors import OptionError, quote, unknown, whole_number
from quarterturn.solving.alphabeta import MAX_DEPTH

AgentLike: TypeAlias = str | os.PathLike[str] | Agent | Policy

FORMS = ("random", "greedy", "mcts:N", "alphabeta:D", "perfect", "baseline", "baseline:N", "FILE.npz", "FILE.npz:N")

# For each form of name, what makes the agent, and the meaning and range of the number after a colon.
_MAKERS: dict[str, tuple[Callable[..., Agent], tuple[str, int, int] | None]] = {
    "random": (RandomAgent, None),
    "greedy": (GreedyAgent, None),
    "mcts:": (mcts.MctsAgent, ("simulations", 1, mcts.MAX_SIMULATIONS)),
    "alphabeta:": (AlphaBetaAgent, ("depth", 1, MAX_DEPTH)),
    "perfect": (PerfectAgent, None),
    "baseline": (BaselineAgent, None),
    "baseline:": (BaselineAgent, ("simulations", 0, search.MAX_SIMULATIONS)),
}


def agent(
    spec: AgentLike | search.Evaluator,
    seed: int | None = None,
    *,
    simulations: int | None = None,
    dtype: DTypeLike = "int8",
) -> Agent:
    """An agent from a name or a weight file, from a policy, or with `simulations` from an evaluator.

    `dtype` is that of the observations which a function is given. An Agent is returned as it is.
    """
    if isinstance(spec, Agent) and simulations is None:
        return spec
    if isinstance(spec, str | os.PathLike):
        return _named(os.fspath(spec) + ("" if simulations is None else f":{simulations}"), seed)
    if not callable(spec):
        raise OptionError(f"an agent is a name, a weight file or a function, not {quote(spec)}")
    name = getattr(spec, "__name__", type(spec).__name__)
    if simulations is None and not isinstance(spec, Network):
        return PolicyAgent(name, seed, spec, dtype)
    simulations = whole_number(f"agent {quote(name)}: simulations", simulations or 0, 0, search.MAX_SIMULATIONS)
    if isinstance(spec, Network):
        return NetworkAgent(name, seed, spec, simulations)
    return search.EvaluatorAgent(name, seed, spec, simulations, dtype)


def _named(name: str, seed: int | None) -> Agent:
    weights = re.fullmatch(r"(?is)(.*\.npz)(:[^/\\]*)?", name)
    kind, colon, text = (weights[2] or "").partition(":") if weights else name.partition(":")

    def number(what: str, low: int, high: int) -> int:
        value = int(text) if re.fullmatch(r"-?[0-9]{1,18}", text) else text
        return whole_number(f"agent {quote(name)}: the {what} after the colon", value, low, high)

    if weights:
        simulations = number("simulations", 0, search.MAX_SIMULATIONS) if colon else 0
        return NetworkAgent(name, seed, load_weights(weights[1]), simulations)
    if (form := name if not colon and name in _MAKERS else f"{kind}:") not in _MAKERS:
        raise unknown("agent", name, FORMS)
    make, setting = _MAKERS[form]
    return make(name, seed, number(*setting)) if setting else make(name, seed)
