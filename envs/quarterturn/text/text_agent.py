"""A language model as a player."""

from __future__ import annotations

import collections
import itertools
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, overload

from quarterturn.core.errors import IllegalMove, OptionError, QuarterturnError, quote, true_or_false, whole_number
from quarterturn.core.game import State
from quarterturn.text.reading import legal_action, without_thinking, written_move
from quarterturn.text.wording import HOW_TO_ANSWER, Message, opening_messages

Ask: TypeAlias = Callable[[list[Message]], str | None]
Call: TypeAlias = dict[str, Any]

MAX_RETRIES, MAX_WORKERS = 100, 1024
NO_MOVE = "no-move"
_ONE_AT_A_TIME = threading.Lock()


class TextAgent:
    """A player for matches, tournaments and grading, from a function that calls a language model.

    Each move is a new conversation: `rules` as the system message, and `prompt` as the user's.

    Args:
        ask: Gets a list of dicts with `role` and `content`, and returns the reply's text. It returns None for a reply
            that was cut off or withheld, which has no move.
        retries: How often a reply without a legal move is told the cause and asked again. When they are used up,
            the agent has played an illegal action.
        legal_moves: Whether prompts list the legal moves.
        workers: How many threads call `ask` at once.
        name: What results and records call it; by default, the function's name.
        replay: An earlier transcript. Each of its replies is used once, in place of a call, when its question comes
            up again. So a seeded match or grade that was cut short goes on where it stopped.
        on_call: Gets each entry of the transcript as soon as its call has ended, one at a time, so as to save it.

    Attributes:
        transcript: A dict for each call of the model, fit for JSON, in the order of the positions. It has the
            `position`, how often that was `asked_before`, the `messages`, the `reply`, the `outcome`, and the `action`
            id or the `error`. An outcome is "legal", "illegal", "unreadable", "cut off", or "failed" if `ask` raised.

    Raises:
        OptionError: If a setting is wrong, or `replay` is no transcript.

    Example:
        >>> from quarterturn import text
        >>> model = text.agent(lambda messages: "Answer: c3N")
        >>> model.act(qt.game("turning_points").start())
        'c3N'
    """

    def __init__(
        self,
        ask: Ask,
        retries: int = 1,
        legal_moves: bool = True,
        workers: int = 1,
        name: str | None = None,
        replay: Iterable[Mapping[str, Any]] = (),
        on_call: Callable[[Call], object] | None = None,
    ) -> None:
        if not callable(ask):
            raise OptionError(f"ask must be a function from a list of messages to text, not {quote(ask)}")
        if not (on_call is None or callable(on_call)):
            raise OptionError(f"on_call must be a function that takes a dict, not {quote(on_call)}")
        self.name, self.transcript = name or getattr(ask, "__name__", "model"), list[Call]()
        self._ask, self._on_call, self._legal_moves = ask, on_call, true_or_false("legal_moves", legal_moves)
        self._retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self._workers = whole_number("workers", workers, 1, MAX_WORKERS)
        self._earlier = _replies_by_key(replay)
        self._asked = collections.Counter[tuple[str, ...]]()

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
        states, questions = list(states), []
        for state in states:
            key = _key(messages := opening_messages(state, self._legal_moves))
            questions.append({"position": str(state), "asked_before": self._asked[key], "messages": messages})
            self._asked[key] += 1
        calls: list[list[Call]] = [[] for _ in states]
        try:
            with ThreadPoolExecutor(self._workers) as pool:
                each = map if self._workers == 1 else pool.map
                return list(each(self._converse, states, questions, calls))
        finally:
            self.transcript += itertools.chain.from_iterable(calls)

    def _converse(self, state: State, question: Call, calls: list[Call]) -> str:
        for _ in range(1 + self._retries):
            call: Call = {**question, "reply": None, "outcome": "failed"}
            calls.append(call)
            try:
                call["reply"] = self._reply(call)
                move = _mark(call, state)
            except BaseException as error:
                call["error"] = repr(error)
                raise
            finally:
                if self._on_call:
                    with _ONE_AT_A_TIME:
                        self._on_call(call)
            if "action" in call:
                return state.move(call["action"])
            said = {"role": "assistant", "content": _sent_back(call["reply"] or "")}
            objection = {"role": "user", "content": f"That cannot be played: {call['error']}. {HOW_TO_ANSWER}"}
            question = {**question, "messages": [*question["messages"], said, objection]}
        return move or NO_MOVE

    def _reply(self, call: Call) -> str | None:
        if (key := (call["asked_before"], _key(call["messages"]))) in self._earlier:
            return self._earlier[key]
        reply = self._ask([dict(message) for message in call["messages"]])  # some clients append to what they are given
        if not isinstance(reply, str | None):
            raise QuarterturnError(f"ask must return the text of the reply, not {quote(reply)}")
        return reply

    def __repr__(self) -> str:
        return f"<text agent {quote(self.name)}>"


agent = TextAgent


def _mark(call: Call, state: State) -> str | None:
    """Adds the outcome to a call, and returns the move that its reply has, legal or not."""
    if call["reply"] is None:
        call.update(outcome="cut off", error="the reply was cut off, so be brief")
        return None
    move = written_move(state, call["reply"])
    try:
        call.update(outcome="legal", action=legal_action(state, move))
    except QuarterturnError as error:
        call.update(outcome="illegal" if isinstance(error, IllegalMove) else "unreadable", error=str(error))
    return move


def _sent_back(reply: str) -> str:
    """Some servers refuse an assistant's message that is empty, and some chat templates one that has thinking."""
    return without_thinking(reply) or "(no answer)"


def _key(messages: list[Message]) -> tuple[str, ...]:
    """The rules, the prompt and the model's earlier tries, on which the objections depend."""
    return messages[0]["content"], messages[1]["content"], *(_sent_back(said["content"]) for said in messages[2::2])


def _replies_by_key(transcript: Iterable[Mapping[str, Any]]) -> dict[tuple[int, tuple[str, ...]], str | None]:
    replies, asked = {}, collections.Counter[tuple[str, ...]]()
    try:
        for call in transcript:
            asked[key := _key(call["messages"])] += 1
            if call["reply"] is not None or call.get("outcome") == "cut off":
                # A transcript without `asked_before` is in the order of its questions.
                replies[call.get("asked_before", asked[key[:2]] - 1), key] = call["reply"]
    except (LookupError, TypeError):
        raise OptionError(f"replay must be an agent's transcript, not {quote(transcript)}") from None
    return replies
