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
    "bold": lambda move, other: f"**{other}** loses. **Final answer:** `{move}`",
    "boxed": lambda move, other: f"So it is $\\boxed{{\\text{{{move}}}}}$, not **{other}**.",
    "tag": lambda move, other: f"<answer>\n{move}\n</answer> beats {other}",
    "spelt out": lambda move, other: f"Answer: {spelt_out(move)}\n\n{other} would lose.",
    "JSON": lambda move, other: json.dumps({"move": move, "reason": f"Hm. Answer: {other}. That loses."}),
    "reasoning": lambda move, other: f"Move: {other}. It loses.\n" * 30 + f"So the final answer is {move.lower()}.",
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
