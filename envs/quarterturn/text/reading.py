"""Finds the move in a model's reply. No pattern looks far ahead, so the time grows only as the reply does."""

import collections
import re

from quarterturn.core.defining.grid import CELL
from quarterturn.core.errors import NotationError, QuarterturnError, quote
from quarterturn.core.game import State
from quarterturn.text.spelling import Spelling, spelling_in
from quarterturn.text.wording import unfinished

_THOUGHT = "(?:think|thinking|thought|reasoning|scratchpad)"
_THINKING = re.compile(rf"[<\[]{_THOUGHT}[>\]].*?(?:[<\[]/{_THOUGHT}[>\]]|\Z)", re.DOTALL)
_END_OF_THINKING = re.compile(rf"[<\[]/{_THOUGHT}[>\]]|<\|channel\|>final")  # a chat template may have begun it
_LATEX = re.compile(r"\\(?:text|math)[a-z]{0,4}\{([^{}]{0,40})\}")

_MARK = re.compile(
    r"""\\boxed\ ?\{ | <(?:answer|move|action)>
    | ["'](?:(?:best|final|my|chosen)_?)?(?:answer|move|action)["']\ ?:
    | (?<!this\ )(?<!they\ )answer(?:\ is)?[*_\ ]{0,4}[:=] | ^[*\#\ ]{0,6}(?:final\ )?answer[*\ ]{0,4}$
    | (?:^[*\#\ ]{0,6}|\b(?:my|final)\ )(?:move|action)[*_\ ]{0,4}:""",
    re.VERBOSE | re.MULTILINE,
)
_MARKED_LINE = re.compile(r"""(?:```[a-z]{0,12}\n|[\s*_`$])*+(.*?)(?:$|\}|</|["'], ?["'])""", re.MULTILINE)
_A_CELL_FIRST = re.compile(rf"\W*+({CELL})\b")  # as in c3 up, which is an answer, though no move
_ONE_WORD = re.compile(r"\W*+(\w[\w-]{0,39})\W*+")


def read(state: State, reply: str) -> int:
    r"""The action that a reply chooses.

    Thinking, as in `<think>` tags, is left out. The move is then the last that is marked as the answer: by `Answer:`,
    `Move:`, `\boxed{}`, `<answer>` or a JSON key. Failing that it is the last that stands out, in bold, brackets or
    code, and failing that the last word that is written like a move. Of a list of moves the last one counts, and
    legality never chooses among them.

    Args:
        state: The position that the reply is about.
        reply: The model's text, of any length.

    Returns:
        The id of a legal action.

    Raises:
        NotationError: If the reply has no move of this game. The message is fit to send back to the model.
        IllegalMove: If its move cannot be played. So is this message.

    Example:
        >>> from quarterturn import text
        >>> state = qt.game("turning_points").start()
        >>> state.move(text.read(state, "Answer: c3 north, since a1E loses."))
        'c3N'
    """
    return legal_action(state, written_move(state, reply))


def written_move(state: State, reply: str) -> str | None:
    """The reply's move in the game's notation, though it may be off the board or illegal."""
    spelling = spelling_in(unfinished(state))
    if not isinstance(reply, str):
        raise QuarterturnError(f"a reply must be text, not {quote(reply)}")
    said = _END_OF_THINKING.split(_THINKING.sub("\n", reply.lower()))[-1]
    said = _LATEX.sub(r"\1", said.replace("\\n", "\n").replace("\r", ""))  # JSON escapes its line breaks
    said = re.sub("[\u2010-\u2015\u2212]", "-", re.sub("[\u00a0\u202f]", " ", said)).replace("\uff1a", ":")
    written = _marked(said, spelling) or _unmarked(said, spelling)
    return written and spelling.tidy(written)


def legal_action(state: State, move: str | None) -> int:
    """The id of what `written_move` found. An error says why it cannot be played."""
    if move is None:
        raise NotationError("the reply has no move, outside any thinking")
    try:
        state.play(move)
    except QuarterturnError as error:
        raise type(error)(error.plain) from None  # a model knows no action ids or masks
    return state.action(move)


def _marked(said: str, spelling: Spelling) -> str | None:
    """What follows the last mark that is followed by a move, or by a single word that takes the place of one."""
    move, moves = re.compile(spelling.phrase), re.compile(_listed(spelling.phrase))
    for after in filter(str.strip, reversed(_MARK.split(said)[1:])):
        line = _MARKED_LINE.match(after)
        assert line  # its pattern takes anything
        if first := move.search(after, *line.span(1)):
            return _last(spelling.phrase, (moves.match(after, first.start()) or first)[0])
        if word := _ONE_WORD.fullmatch(line[1]) or _A_CELL_FIRST.match(line[1]):
            return word[1]
    return None


def _unmarked(said: str, spelling: Spelling) -> str | None:
    word, moves = spelling.word, _listed(spelling.word)
    standing_out = (
        r"(?m)(?:\*\*|__|\[|```[a-z]{0,12}\n|`)"
        r"(?<!^[-*] \*\*)(?<!^[-*] `)(?<!^\d\. \*\*)(?<!^\d\. `)"  # at the head of an item, it is one of the candidates
        rf"\s{{0,8}}{word}(?:[\s,]{{1,8}}{word})*+[.!]?\s{{0,8}}(?:\*\*|__|\]|`)"
        rf"|(?:answer|(?:my|the best|final) move) is[\s*`]{{1,8}}{moves}"
        rf"|\n{word}\W{{0,8}}\Z"
    )
    return _last(word, _last(standing_out, said) or said) or _last(spelling.phrase, said)


def _listed(move: str) -> str:
    """One move, or many: side by side, or each on a line of its own."""
    beside = r"""[ ,;/|"'*`]{1,8}(?:(?:or|and) [*`]{0,2})?"""
    below = r"""[ ,"*`]{0,4}\n[-\d ."*`)]{0,12}"""
    return rf"""{move}(?:{beside}{move}|{below}{move}(?=[^\w\n]{{0,4}}(?:\n|\Z)))*+"""


def _last(pattern: str, text: str) -> str | None:
    found = collections.deque(re.finditer(pattern, text), maxlen=1)
    return found[0][0] if found else None
