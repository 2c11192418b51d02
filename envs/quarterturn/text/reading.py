"""Reads the move in a model's reply. No pattern goes over the same text twice, so the time grows as the reply does."""

import collections
import json
import re

from quarterturn.core.defining.grid import CELL
from quarterturn.core.errors import NotationError, QuarterturnError, quote
from quarterturn.core.game import State
from quarterturn.text.wording import unfinished

_HOW = 'the last line must have only "Answer:" and one move'

_THOUGHT = "(?:seed:)?(?:think|thinking|thought|reasoning|reflection|analysis|scratchpad)"
_OPENS = rf"[<\[\u25c1](?:\|(?:start|begin_of)_)?{_THOUGHT}\|?[>\]\u25b7]|<\|channel>|<\|channel\|>analysis"
_CLOSES = re.compile(
    rf"[<\[\u25c1](?:/|\|end_(?:of_)?){_THOUGHT}\|?[>\]\u25b7]|<channel\|>|<\|channel\|>final|assistantfinal"
    r"|\[begin final response]|\.\.\.done thinking\.",
    re.IGNORECASE,
)
_THINKING = re.compile(rf"(?:{_OPENS}).*?(?:{_CLOSES.pattern}|\Z)", re.IGNORECASE | re.DOTALL)
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][\w\u2581]++[|\uff5c]>|</s>|<end_of_turn>|\[END FINAL RESPONSE]")

# From the start of a JSON object, past those that are nested in it, to the start of the next.
_JSON = re.compile(r'(?:\[\s*+)?\{(?=\s*+"[^"{]*+"\s*+:)(?:(?:\[|":|\},)\s*+\{|[^{]|\{(?!\s*+"))*+')
_DECODER = json.JSONDecoder(strict=False)
_LATEX = re.compile(r"\\(?:text|math)[a-z]*+\{([^{}\n]*+)\}")
_MARKUP = re.compile(r"```[a-z]*+$|\\[][(),; ]|(?<![^\W_])[*_`$]++|[*_`$](?![^\W_])", re.MULTILINE)
_MARK = re.compile(
    r"(?:^|[.!?])[^\w\n.!?]*+(?:(?:my |the )?final )?(?:answer|move) ?[:\uff1a]|\bfinal answer is\b:?"
    r"|(?P<box>\\boxed ?\{)|(?P<tag><answer>)",
    re.MULTILINE,
)
# By the kind of its mark. A question mark stays in a sentence, as "Answer: c3N?" chooses nothing.
_ANSWER = {None: r"\s*+(.*?)(?:[.!](?!\S)|[\n\u3002]|\Z)", "box": r"([^{}]*+)\}", "tag": "([^<]*+)</answer>"}
_POINT = r"[\s\u2010-\u2015\u2212-]*+(?:to )?(north|east|south|west|[nesw])"


def read(state: State, reply: str) -> int:
    r"""The action that a reply gives as its answer.

    Outside its thinking, the reply must be nothing but one move, or its last answer must be. An answer follows
    `Answer:` or `Move:` at the start of a line or a sentence, or "the final answer is", to the end of that sentence.
    It may also be the content of `\boxed{}` or `<answer>`, or the top-level `move` or `answer` of a JSON object.
    Markdown and LaTeX around a move do not count.

    Args:
        state: The position that the reply is about.
        reply: The model's whole text, of any length. One that was cut off has no move, and is not to be read.

    Returns:
        The id of a legal action.

    Raises:
        NotationError: If the answer is missing, or is not one move. The message is fit to send back to the model.
        IllegalMove: If its move cannot be played. So is this message.

    Example:
        >>> from quarterturn import text
        >>> state = qt.game("turning_points").start()
        >>> state.move(text.read(state, "a1E loses. Answer: **c3 north**"))
        'c3N'
    """
    if not isinstance(reply, str):
        raise QuarterturnError(f"a reply must be text, not {quote(reply)}")
    return legal_action(state, written_move(unfinished(state), reply))


def without_thinking(reply: str) -> str:
    """An end of thinking may have no start, as many chat templates put that in the prompt."""
    return _SPECIAL_TOKEN.sub("\n", _CLOSES.split(_THINKING.sub("\n", reply))[-1]).strip()


def written_move(state: State, reply: str) -> str | None:
    """The reply's answer in the game's notation, if it is one word. It may be no move, or an illegal one."""
    said = _JSON.sub(_as_sentences, without_thinking(reply).lower())
    said = _MARKUP.sub("", "".join(_LATEX.split(said)))
    for mark in collections.deque(_MARK.finditer(said), maxlen=1):
        found = re.match(_ANSWER[mark.lastgroup], said[mark.end() :])
        said = found[1] if found else ""
    answer = said.strip().removesuffix(".").removesuffix("!").strip("\"'[]")
    guide, parts = state.game.definition.guide(), re.fullmatch(f"({CELL}){_POINT}(?:{_POINT})?", answer)
    if guide and guide.compass_joiner is not None and parts:
        return parts[1] + guide.compass_joiner.join(point[0] for point in parts.groups()[1:] if point)
    return answer if re.fullmatch(r"[^\s{}]{1,80}", answer) else None


def legal_action(state: State, move: str | None) -> int:
    """The id of what `written_move` found. An error says why it cannot be played."""
    if move is None:
        raise NotationError(f"the reply gives no single move as its answer; {_HOW}")
    try:
        state.play(move)
    except QuarterturnError as error:  # a model knows no action ids or masks
        raise type(error)(f"{error.plain}; {_HOW}" if isinstance(error, NotationError) else error.plain) from None
    return state.action(move)


def _as_sentences(found: re.Match[str]) -> str:
    """A JSON object's own answers in place of the object, so that nothing else in it is taken for one."""
    try:
        value, end = _DECODER.raw_decode(found[0])
    except (ValueError, RecursionError):
        return found[0]
    answers = [value[key] for key in value if key in ("move", "answer")] if isinstance(value, dict) else []
    return "{}" + "".join(f"\nanswer: {answer}.\n" for answer in answers) + found[0][end:]
