"""Opponents, by name or from a user's own function."""

import os
import re
from typing import TypeAlias

from numpy.typing import DTypeLike

from quarterturn.agents import mcts, search
from quarterturn.agents.alphabeta import MAX_DEPTH, AlphaBetaAgent
from quarterturn.agents.base import Agent, Policy, PolicyAgent, RandomAgent
from quarterturn.agents.network import Network
from quarterturn.agents.weights import BaselineAgent, NetworkAgent, load_weights
from quarterturn.core.errors import OptionError, quote, unknown, whole_number
from quarterturn.solving.solver import PerfectAgent

AgentLike: TypeAlias = str | os.PathLike[str] | Agent | Policy

FORMS = ("random", "greedy", "mcts:N", "alphabeta:D", "perfect", "baseline", "baseline:N", "FILE.npz", "FILE.npz:N")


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

    if weights or kind == "baseline":
        simulations = number("simulations", 0, search.MAX_SIMULATIONS) if colon else 0
        if weights:
            return NetworkAgent(name, seed, load_weights(weights[1]), simulations)
        return BaselineAgent(name, seed, simulations)
    if kind == "mcts":
        return mcts.MctsAgent(name, seed, number("simulations", 1, mcts.MAX_SIMULATIONS))
    if kind == "alphabeta":
        return AlphaBetaAgent(name, seed, number("depth", 1, MAX_DEPTH))
    if name == "greedy":
        return AlphaBetaAgent(name, seed, depth=1)
    if name == "random":
        return RandomAgent(name, seed)
    if name == "perfect":
        return PerfectAgent(name, seed)
    raise unknown("agent", name, FORMS)
