"""The options of Turning Points."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

from quarterturn.authoring import JaxRules, Option, OptionError, grid, one_of, quote, tablebase_plan, whole_number
from quarterturn.games.turning_points import encoding, rules, side_by_side
from quarterturn.games.turning_points.board import read_board
from quarterturn.games.turning_points.geometry import geometry_of
from quarterturn.games.turning_points.guide import TurningPointsGuide
from quarterturn.games.turning_points.notation import Notation
from quarterturn.games.turning_points.picture import TurningPointsPainter
from quarterturn.games.turning_points.tables import MAX_PLAYERS, build_tables, cell_bytes
from quarterturn.games.turning_points.tasks import TASKS

_EXAMS = {("4x4", "SN", 2): "4x4.jsonl.gz", ("4x4", "SWNE", 2): "4x4-teams.jsonl.gz"}  # by board, seats and teams


class TurningPoints(Notation):
    name = "turning_points"
    kernels = SimpleNamespace(**vars(encoding) | vars(rules) | vars(side_by_side))
    variants = tuple({"players": players} for players in range(2, MAX_PLAYERS + 1))
    known_options = (
        Option("players", int, 2, "2 to 6."),
        Option(
            "board",
            str,
            None,
            "8x8, hexagon:4, rhombus:4, or a drawing of . for cells and # for holes, with / or a new line after each "
            "row. Begin it with hex: for hex tiles, where each row lies half a tile right of the one above: "
            "hex:#../.../..# is a hexagon.",
        ),
        Option("seats", str, None, "a direction for each player, such as W,E."),
        Option(
            "reward",
            str,
            "win",
            "win, paid at the end, or margin, each move's change in the lead.",
            affects_weights=False,
        ),
        Option("teams", int, None, "2 with four players, 2 or 3 with six. Seat i is in team i % teams."),
        Option("alone", int, None, "the seat that all the others play against together.", affects_weights=False),
        Option(
            "holes", str, None, "how many cells become holes at each start, such as 4 or 0-8.", affects_weights=False
        ),
    )
    board_options = ("board",)
    shows_seat = True
    tasks = TASKS
    shaped_rewards: ClassVar[Mapping[str, str]] = {"reward": "margin"}

    def __init__(
        self,
        players: int,
        board: str | None,
        seats: Sequence[str] | None,
        reward: str,
        teams: int | None,
        alone: int | None,
        holes: int | str | None,
    ) -> None:
        players = whole_number("players", players, 2, MAX_PLAYERS)
        self.board = read_board(("8x8" if players in (2, 4) else "hexagon:4") if board is None else board)
        self.directions = self.board.tiling.directions
        if players > len(self.directions):
            raise OptionError(f"square tiles have 4 sides, too few for {players} players; try board='hexagon:4'")
        if players > len(self.board.cells):
            raise OptionError(f"{players} players need as many cells, but the board has {len(self.board.cells)}")
        self.seats = _read_seats(seats, players, self.board.tiling)
        self.options = {
            "players": players,
            "board": str(self.board),
            "seats": tuple(self.directions[direction] for direction in self.seats),
            "reward": one_of("reward", reward, ("win", "margin")),
        }
        self.teams, self.holes = _read_teams(teams, players), _read_holes(holes, len(self.board.cells), players)
        # A game without these variants does not name them, so its text and its files stay the same.
        if self.teams < players:
            self.options["teams"] = self.teams
        self.alone = _read_alone(alone, players, self.teams)
        if self.alone is not None:
            self.options["alone"] = self.alone
        fewest, most = self.holes
        if most:
            self.options["holes"], self.random_start = most if fewest == most else f"{fewest}-{most}", True
        self.geometry = geometry = geometry_of(self.board, self.seats)
        self.tables = build_tables(geometry, reward == "margin", self.teams, self.alone, self.holes)
        self.observation_shape = geometry.height, geometry.width, int(self.tables.planes)
        self.state_size = int(self.tables.empties_at[players])
        self._numbers = dict(zip(self.board.cells, cell_bytes(geometry).tolist(), strict=True))
        self._cells = {number: cell for cell, number in self._numbers.items()}

    def max_actions(self, turns: int) -> int:
        return min(turns, len(self.board.cells))

    def painter(self) -> TurningPointsPainter:
        return TurningPointsPainter(self)

    def guide(self) -> TurningPointsGuide:
        return TurningPointsGuide(self)

    def tablebase_plan(self) -> tablebase_plan.Plan:
        from quarterturn.games.turning_points.tablebase.points_plan import PointsPlan  # few processes need it

        return PointsPlan(self)

    def jax_rules(self) -> JaxRules[Any]:
        from quarterturn.games.turning_points.jax_rules import PointsRules  # JAX is optional

        return PointsRules(self)

    def smaller_boards(self) -> list[dict[str, Any]]:
        boards = ("hexagon:3",) if self.board.tiling == grid.HEX else ("4x4", "5x5", "6x6")
        smaller = [board for board in boards if len(read_board(board).cells) < len(self.board.cells) - self.holes[1]]
        return [self.options | {"board": board, "holes": None} for board in smaller]

    def exam_path(self) -> Path | None:
        name = _EXAMS.get((self.options["board"], "".join(self.options["seats"]), self.teams))
        return Path(__file__).with_name("exams") / name if name and not self.random_start else None


def _read_seats(seats: object, players: int, tiling: grid.Tiling) -> list[int]:
    names = tiling.directions
    if seats is None:
        first = names.index("SW" if tiling == grid.HEX else "S")
        return [(first + seat * len(names) // players) % len(names) for seat in range(players)]
    given = seats.replace(",", " ").split(maxsplit=players) if isinstance(seats, str) else seats
    if isinstance(given, Sequence) and len(given) == players:
        sides = [side.upper() for side in given if isinstance(side, str)]
        if len(set(sides) & set(names)) == players:
            return [names.index(side) for side in sides]
    raise OptionError(f"seats must give each of the {players} players another of {' '.join(names)}, not {quote(seats)}")


def _read_teams(teams: object, players: int) -> int:
    if teams is None:
        return players
    count = whole_number("teams", teams, 2)
    if count >= players or players % count:
        raise OptionError(
            f"{players} players cannot make {count:,} equal teams of two or more; "
            "use players=4 with teams=2, or players=6 with teams=2 or 3"
        )
    return count


def _read_alone(alone: object, players: int, teams: int) -> int | None:
    if alone is None:
        return None
    if players == 2:
        raise OptionError("alone needs three or more players, as each of two is alone already")
    if teams < players:
        raise OptionError("alone makes one team of all the other seats, so it cannot go with teams")
    return whole_number("the seat that is alone", alone, 0, players - 1)


def _read_holes(holes: object, cells: int, players: int) -> tuple[int, int]:
    """The fewest and the most."""
    if isinstance(holes, str):
        found = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:[-\u2013]\s*([0-9]{1,9})\s*)?", holes)
        if not found or int(found[1]) > int(found[2] or found[1]):
            raise OptionError(f"holes must be a number or a rising range, such as 4 or '0-8', not {quote(holes)}")
        fewest, most = int(found[1]), int(found[2] or found[1])
    else:
        fewest = most = whole_number("holes, unless it is a range such as '0-8',", 0 if holes is None else holes, 0)
    if most > cells - players:
        raise OptionError(
            f"{most:,} holes do not leave a cell for each of {players} players; "
            f"this board has {cells} cells, so it takes {cells - players} holes at most"
        )
    return fewest, most
