"""Agents named on the command line, where `module:function` may also name a user's policy."""

import importlib
import operator
import os
import re
import sys

from numpy.typing import DTypeLike

from quarterturn.agents import FORMS, agent
from quarterturn.agents.base import Agent
from quarterturn.core.errors import OptionError, quote, unknown

AGENT_HELP = f"{', '.join(FORMS)} or module:function"
_BUILT_IN = {form.partition(":")[0] for form in FORMS}


def command_line_agent(text: str, seed: int | None, dtype: DTypeLike = "int8") -> Agent:
    """This imports code, so it is only for what the user typed as an argument."""
    named = re.fullmatch(r"(\w[\w.]*):([^\W\d][\w.]*)", text)
    if text.partition(":")[0] in _BUILT_IN or re.search(r"(?i)\.npz(:|$)", text):
        return agent(text, seed)
    if not named:
        raise unknown("agent", text, (*FORMS, "module:function"))
    if os.getcwd() not in sys.path:  # `python -m` looks there, and the installed command should too
        sys.path.append(os.getcwd())
    try:
        policy = operator.attrgetter(named[2])(importlib.import_module(named[1].removesuffix(".py")))
    except (ImportError, AttributeError, SyntaxError) as error:
        raise OptionError(f"agent {quote(text)} could not be loaded: {error}") from None
    if not (callable(policy) or isinstance(policy, Agent)):
        raise OptionError(f"agent {quote(text)} is not a function of (observations, masks), but {quote(policy)}")
    player = agent(policy, seed, dtype=dtype)
    player.name = text
    return player
