"""Scripted models, which know nothing but the messages that they are sent."""

import json
import re

NAMES = {"N": "north", "E": "east", "S": "south", "W": "west", "-": "to"}


def spelt_out(move):
    cell, points = re.fullmatch(r"([a-z]\d+)(.*)", move).groups()
    return " ".join([cell, *map(NAMES.get, points)])


# Each gets its move, and another that it turns down.
STYLES = {
    "bare": lambda move, other: move,
    "bold": lambda move, other: f"I play **{move}**, as {other} loses.",
    "brackets": lambda move, other: f"[{move}] is better than {other}",
    "boxed": lambda move, other: f"So it is $\\boxed{{{move}}}$, not **{other}**.",
    "full stop": lambda move, other: f"{move.lower()}.",
    "spelt out": lambda move, other: f"Answer: {spelt_out(move)}\n\n{other} would lose.",
    "JSON": lambda move, other: json.dumps({"move": move, "reason": f"{other} loses"}),
    "fence": lambda move, other: f"```text\n{move}\n```\nIt beats {other} easily.",
    "reasoning": lambda move, other: f"1. **{other}**: it loses.\nThen {other} is out.\n" * 30 + f"So {move} it is.",
    "thinking": lambda move, other: f"<think>Answer: {other}</think>{move}<think>or {other}?</think>",
}


def position_in(game, messages):
    return game.parse(re.search(r"^Position: (.*)$", messages[1]["content"], re.MULTILINE)[1])


def scripted(game, agent, style="bare"):
    def ask(messages):
        state = position_in(game, messages)
        return STYLES[style](state.move(agent.act(state)), state.move(state.legal_actions()[0]))

    return ask


def middle_move(observations, masks):
    """A policy that is cheap, deterministic, and seldom plays the first or the last legal move."""
    return [mask.nonzero()[0][mask.sum() // 2] for mask in masks]
