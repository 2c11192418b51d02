"""What a model is told."""

import re
from typing import Any, TypeAlias

from quarterturn.core import registry
from quarterturn.core.errors import QuarterturnError, quote, true_or_false
from quarterturn.core.game import Game, State, playable, row_of

Message: TypeAlias = dict[str, str]  # a role and its content

HOW_TO_ANSWER = 'End your reply with "Answer:" and one move.'


def rules(game: str | Game, **options: Any) -> str:
    """The whole rules for these options, with the rewards and the notation.

    Args:
        game: A game, or its name.
        **options: The game's options, if it is given by name.

    Returns:
        Paragraphs under Markdown headings, fit for a system message.

    Raises:
        QuarterturnError: If the game's definition has no guide.

    Example:
        >>> from quarterturn import text
        >>> "player_1 owns N" in text.rules("turning_points", board="4x4")
        True
    """
    game = registry.game_for(rules, game, options)
    definition = game.definition
    if (guide := definition.guide()) is None:
        raise QuarterturnError(f"{game.name} has no rules in words, as its definition has no guide")
    sections = [*((lesson.title, lesson.text) for lesson in guide.lessons()), *guide.fine_print().items()]
    if definition.max_cycles is not None:
        limit = (
            f"A round is one whole turn of each player. A game that has not ended after {definition.max_cycles} rounds "
            "is stopped, unless another limit was set. Nobody wins it, and nothing is paid for it."
        )
        sections.append(("Long games", limit))
    name = re.sub(r"\w{3,}", lambda word: word[0].capitalize(), game.name.replace("_", " "))
    return "\n\n".join([f"# The rules of {name}", *(f"## {title}\n{text}" for title, text in sections)])


def prompt(state: State, legal_moves: bool = True) -> str:
    """Asks for a move: the board, who the mover is, what is due, and how to answer.

    With `rules`, it is all that a player needs, as no game depends on earlier moves.

    Args:
        state: A position that is not over.
        legal_moves: Whether to list the legal moves.

    Returns:
        Text for a user message. One of its lines has the position's text.

    Raises:
        QuarterturnError: If the game is over.

    Example:
        >>> from quarterturn import text
        >>> print(text.prompt(qt.game("turning_points", board="2x1").parse("a1S")).splitlines()[-2])
        Legal moves: b1E b1N b1S b1W
    """
    guide = unfinished(state).game.definition.guide()
    lines = [state.diagram(), "", f"Position: {state}"]
    lines.append(f"You are player_{state.mover}. {guide.due(row_of(state)) if guide else ''}".rstrip())
    if true_or_false("legal_moves", legal_moves):
        lines.append(f"Legal moves: {' '.join(sorted(map(state.move, state.legal_actions())))}")
    return "\n".join([*lines, HOW_TO_ANSWER])


def opening_messages(state: State, legal_moves: bool) -> list[Message]:
    """The rules and the prompt, as the start of a chat."""
    question = prompt(state, legal_moves)
    return [{"role": "system", "content": rules(state.game)}, {"role": "user", "content": question}]


def unfinished(state: object) -> State:
    """A user's position, checked to be a State that is not over."""
    if not isinstance(state, State):
        raise QuarterturnError(f"a State is needed, such as game.parse(text) gives, not {quote(state)}")
    return playable(state.game, state)
