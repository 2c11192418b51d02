"""Draws everything in docs/images. Run it as `python docs/make_pictures.py [FOLDER]`, with the `pictures` extra."""

import itertools
import math
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

import quarterturn as qt
from quarterturn.agents.making import agent
from quarterturn.core.game import row_of
from quarterturn.drawing import palette
from quarterturn.drawing.shapes import Disc, Line, Picture, Shape, Text, arrowhead, box
from quarterturn.drawing.svg import svg
from quarterturn.records.export import save_picture

PANEL_WIDTH = 280  # pixels on a page
CAPTION_HEIGHT = 60
HOLDING = "a1E a2N a2W b2W a3N b3W c3W d3N a4N a4E b4N b4E c4N c4E d4E"  # the first moves on 4x4 that do not lose
LAYERS = {
    "cli": "one file for each command; it parses and prints",
    "viewer": "the browser page and its server",
    "training": "runs and their files, and a file for each algorithm",
    "text": "games in words, for language models",
    "checking": "whether a game is right: qt.check and the smoke test",
    "adapters": "PettingZoo, Gymnasium and the other frameworks",
    "evaluation": "how good an agent is: matches, tournaments, exploitability and grading",
    "agents": "players, and the searches that only they use",
    "networks": "weight files, ONNX, and running the built-in network",
    "solving": "alpha-beta search, the solver and tablebases",
    "games": "a folder for each game; no other layer knows one by name",
    "records": "games read from text, and turned into arrays and pictures",
    "core": "Game, State, States, Record, Batch, Definition, episodes and errors",
    "drawing": "shapes into SVG, frames, GIFs and a window",
    "jit": "the compiler, its cache and bit intrinsics; only it imports Numba",
}


def agents_play(game: qt.Game, names: list[str], lengths: range) -> qt.Record:
    """The first seed's game that is neither too short to be interesting nor too long to watch."""
    for seed in itertools.count():
        players, state, actions = [agent(name, seed) for name in names], game.start(), list[int]()
        while not state.is_over and len(actions) < lengths.stop:
            actions.append(players[state.mover].act(state))
            state = state.play(actions[-1])
        if len(actions) in lengths and len(state.winners) == 1:
            break
    return qt.Record(game.start(), tuple(actions))


def diagram(state: qt.State, move: str, moments: dict[str, float]) -> str:
    """A position, and beside it moments of one move in it, each with its caption."""
    painter, before, action = state.game.engine.painter, row_of(state), state.action(move)
    after = row_of(state.play(action))
    width, height = math.ceil(painter.width), math.ceil(painter.height) + CAPTION_HEIGHT

    def panel(caption: str, board: Iterable[Shape]) -> str:
        text = Text((width / 2, painter.height + 18), caption, 26, palette.INK)
        return svg(Picture(width, height, (box(0, 0, width, height, palette.PAPER), *board, text), caption))

    panels = [panel("before", painter.position(before))]
    panels += [panel(caption, painter.move(before, action, after, when)) for caption, when in moments.items()]
    row = "".join(f'<g transform="translate({(width - 2) * n})">\n{text}</g>\n' for n, text in enumerate(panels))
    size = f'width="{PANEL_WIDTH * len(panels)}" viewBox="0 0 {(width - 2) * len(panels)} {height}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n{row}</svg>\n'


def first_moves(game: qt.Game, moves: str, description: str) -> str:
    """The start, with a small arrow for each of these moves."""
    painter, start = game.engine.painter, game.start()
    shapes = [box(0, 0, painter.width, painter.height, palette.PAPER), *painter.position(row_of(start))]
    for move in moves.split():
        target = painter.target(row_of(start), start.action(move))
        assert target is not None
        assert target.spot is not None
        angle = 90 * "NESW".index(move[-1])
        shapes += Disc(target.spot, 16, palette.INK), arrowhead(target.spot, angle, 9, palette.WHITE)
    return svg(Picture(math.ceil(painter.width), math.ceil(painter.height), tuple(shapes), description))


def observation(state: qt.State) -> str:
    """A position on square tiles, beside its planes and its mask."""
    painter, planes = state.game.engine.painter, state.observation()
    height, width, _ = planes.shape
    shapes: list[Shape] = [box(0, 0, 1400, 580, palette.PAPER), *painter.position(row_of(state))]

    def grid(flags: Any, left: float, top: float, title: str, across: float = 36) -> None:
        shapes.append(Text((left, top - 18), title, 20, palette.INK, "start"))
        for (row, column), flag in np.ndenumerate(flags[::-1]):
            x, y = left + column * across + (column // 4) * 12 * (flags.shape[1] > width), top + row * 30
            shapes.append(box(x, y, x + across - 2, y + 28, palette.GLOW if flag else palette.CARD, 3))
            shapes.append(Text((x + across / 2 - 1, y + 14), str(flag), 17, palette.INK if flag else palette.MUTED))

    titles = "faces N", "faces E", "faces S", "faces W", "is empty", "my turn", "I am seat 0", "I am seat 1"
    for plane, title in enumerate(titles):
        grid(planes[..., plane], 590 + 200 * (plane % 4), 50 + 175 * (plane // 4), f"{plane}: {title}")
    grid(
        state.action_mask().reshape(height, -1),
        590,
        410,
        "the mask: N, E, S and W for each cell, from id 0 at the bottom left",
        44,
    )
    return svg(Picture(1400, 580, tuple(shapes), f"The planes and the mask of the position {state}"))


def layers() -> str:
    shapes: list[Shape] = [box(0, 0, 760, 40 * len(LAYERS) + 20, palette.PAPER)]
    for row, (folder, job) in enumerate(LAYERS.items()):
        top, colour = 13 + 40 * row, palette.GLOW if folder == "games" else palette.CARD
        shapes.append(box(50, top, 746, top + 34, colour, 8))
        shapes.append(Text((64, top + 17), f"{folder}/", 17, palette.INK, "start"))
        shapes.append(Text((170, top + 17), job, 15, palette.INK, "start"))
    bottom = 40 * len(LAYERS) - 4
    shapes += Line(((34, 20), (34, bottom)), palette.MUTED, 2), arrowhead((34, bottom), 180, 7, palette.MUTED)
    description = f"Imports point down this list: {', '.join(LAYERS)}."
    return svg(Picture(760, 40 * len(LAYERS) + 20, tuple(shapes), description))


def diagrams() -> dict[str, str]:
    arrows = qt.game("turning_points", board="3x3").parse("b2N c2E c1N a3E")
    sweep, straight = (qt.game("house_of_doors", size=3, push=push) for push in ("sweep", "straight"))
    second, first = sweep.parse("a1 c3 b2N a3S c1N second"), "b2 c3 b2N c1N"
    return {
        "layers.svg": layers(),
        "chain.svg": diagram(arrows, "a2E", {"a2E is placed, and faces b2": 0.2499, "b2, c2 and c1 turn": 1}),
        "observation.svg": observation(qt.game("turning_points", board="4x4").parse("b2W c2W")),
        "first-moves.svg": first_moves(qt.game("turning_points", board="4x4"), HOLDING, f"The draw holds: {HOLDING}"),
        "swing.svg": diagram(second, "b2N-W", {"b2N-W sweeps through b2": 0.5, "after b2N-W": 1}),
        "push-sweep.svg": diagram(sweep.parse(first), "b2N-W", {'after b2N-W, with push="sweep"': 1}),
        "push-straight.svg": diagram(straight.parse(first), "b2N-W", {'after b2N-W, with push="straight"': 1}),
    }


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in diagrams().items():
        (folder / name).write_text(text, encoding="utf-8")
    games = {
        "turning-points.gif": agents_play(qt.game("turning_points", board="5x5"), ["mcts:2000"] * 2, range(25, 26)),
        "house-of-doors.gif": agents_play(qt.game("house_of_doors"), ["mcts:1000", "greedy"], range(14, 23)),
    }
    for name, record in games.items():
        save_picture(record, folder / name, scale=0.66, rate=12.5)
    ladder = ["random", "greedy", "alphabeta:2", "mcts:100", "baseline@3", "baseline"]
    qt.tournament("turning_points", ladder, opening=2, board="4x4").plot(folder / "tournament.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("images"))
