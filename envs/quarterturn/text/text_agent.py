"""A language model as a player."""

import collections
import itertools
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, overload

from quarterturn.core.errors import OptionError, QuarterturnError, quote, true_or_false, whole_number
from quarterturn.core.game import State
from quarterturn.text.reading import legal_action, written_move
from quarterturn.text.wording import HOW_TO_ANSWER, Message, opening_messages

Ask: TypeAlias = Callable[[list[Message]], str | None]
Call: TypeAlias = dict[str, Any]

MAX_RETRIES, MAX_WORKERS = 100, 1024
NO_MOVE = "no-move"


class TextAgent:
    """A player that asks a language model for each move.

    Make one with `text.agent`, which explains `ask`, `retries`, `legal_moves`, `workers` and `replay`.

    Attributes:
        name: What results and records call it.
        transcript: A dict for each call of the model, fit for JSON. It has the `position`, the `messages`, the
            `reply`, and either the `action` id or the `error`. If the call raised, its reply is None. The order is
            that of the positions, with any number of workers.
    """

    def __init__(
        self, ask: Ask, retries: int, legal_moves: bool, workers: int, name: str, replay: Iterable[Mapping[str, Any]]
    ) -> None:
        if not callable(ask):
            raise OptionError(f"ask must be a function from a list of messages to text, not {quote(ask)}")
        self.name, self.transcript = name, list[Call]()
        self._ask, self._legal_moves = ask, true_or_false("legal_moves", legal_moves)
        self._retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self._workers = whole_number("workers", workers, 1, MAX_WORKERS)
        self._earlier = _replies_by_question(replay)

    @overload
    def act(self, states: State) -> str: ...
    @overload
    def act(self, states: Iterable[State]) -> list[str]: ...
    def act(self, states: State | Iterable[State]) -> str | list[str]:
        """Ask the model for a move in each position.

        Args:
            states: Positions that are not over, or a single one.

        Returns:
            The text of a move for each. Where the retries were used up it is the model's last try, which is not
            legal, or "no-move".

        Raises:
            Exception: Whatever `ask` raised. The transcript then has every call that was made.
        """
        if isinstance(states, State):
            return self.act([states])[0]
        states = list(states)
        questions = [opening_messages(state, self._legal_moves) for state in states]
        known = [waiting.popleft() if (waiting := self._earlier.get(_key(each))) else [] for each in questions]
        calls: list[list[Call]] = [[] for _ in states]
        try:
            with ThreadPoolExecutor(self._workers) as pool:
                each = map if self._workers == 1 else pool.map
                return list(each(self._converse, states, questions, known, calls))
        finally:
            self.transcript += itertools.chain.from_iterable(calls)

    def _converse(self, state: State, messages: list[Message], known: list[str], calls: list[Call]) -> str:
        for attempt in range(1 + self._retries):
            call: Call = {"position": str(state), "messages": messages, "reply": None}
            calls.append(call)
            try:
                reply = call["reply"] = known[attempt] if attempt < len(known) else self._reply(messages)
            except BaseException as error:
                call["error"] = repr(error)
                raise
            move = written_move(state, reply)
            try:
                call["action"] = legal_action(state, move)
                return state.move(call["action"])
            except QuarterturnError as error:
                call["error"] = str(error)
            objection = f"That cannot be played: {call['error']}. {HOW_TO_ANSWER}"
            messages = [*messages, {"role": "assistant", "content": reply}, {"role": "user", "content": objection}]
        return move or NO_MOVE

    def _reply(self, messages: list[Message]) -> str:
        reply = self._ask([dict(message) for message in messages])  # some clients append to what they are given
        if not isinstance(reply, str | None):
            raise QuarterturnError(f"ask must return the text of the reply, not {quote(reply)}")
        return reply or ""

    def __repr__(self) -> str:
        return f"<text agent {quote(self.name)}>"


def agent(
    ask: Ask,
    retries: int = 1,
    legal_moves: bool = True,
    workers: int = 1,
    *,
    name: str | None = None,
    replay: Iterable[Mapping[str, Any]] = (),
) -> TextAgent:
    """A player for matches, tournaments and grading, from a function that calls a language model.

    Each move is a new conversation: `rules` as the system message, and `prompt` as the user's.

    Args:
        ask: Gets a list of dicts with `role` and `content`, and returns the reply's text. None counts as no text.
        retries: How often a reply without a legal move is told the cause and asked again. When they are used up,
            the agent has played an illegal action.
        legal_moves: Whether prompts list the legal moves.
        workers: How many threads call `ask` at once.
        name: What results and records call it; by default, the function's name.
        replay: An earlier transcript. Each of its replies is used once, in place of a call, when its question comes
            up again. So a seeded match or grade that was cut short goes on where it stopped.

    Returns:
        The agent. Its `transcript` has every call.

    Raises:
        OptionError: If a setting is out of range, or `replay` is no transcript.

    Example:
        >>> from quarterturn import text
        >>> model = text.agent(lambda messages: "I choose **c3N**.")
        >>> model.act(qt.game("turning_points").start())
        'c3N'
    """
    return TextAgent(ask, retries, legal_moves, workers, name or getattr(ask, "__name__", "model"), replay)


def _key(messages: list[Message]) -> tuple[str, ...]:
    return tuple(message["content"] for message in messages[:2])


def _replies_by_question(
    transcript: Iterable[Mapping[str, Any]],
) -> dict[tuple[str, ...], collections.deque[list[str]]]:
    """For each time that a question was put, the replies to it and to its retries."""
    found = collections.defaultdict[tuple[str, ...], collections.deque[list[str]]](collections.deque)
    try:
        for call in transcript:
            conversations = found[_key(call["messages"])]
            if len(call["messages"]) == 2:
                conversations.append([])
            if call["reply"] is not None:
                conversations[-1].append(call["reply"])
    except (LookupError, TypeError):
        raise OptionError(f"replay must be an agent's whole transcript, not {quote(transcript)}") from None
    return dict(found)
