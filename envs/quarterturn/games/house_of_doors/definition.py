"""The options of House of Doors."""

from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from quarterturn.authoring import (
    OVER,
    PHASE,
    Integers,
    JaxRules,
    Option,
    OptionError,
    State,
    TaskPlan,
    one_of,
    quote,
    tablebase_plan,
    whole_number,
    words,
)
from quarterturn.games.house_of_doors import encoding, rules
from quarterturn.games.house_of_doors.geometry import KINDS, geometry_of, symmetries
from quarterturn.games.house_of_doors.guide import HouseOfDoorsGuide
from quarterturn.games.house_of_doors.notation import Notation
from quarterturn.games.house_of_doors.picture import HouseOfDoorsPainter
from quarterturn.games.house_of_doors.tables import MAX_SIZE, build_tables

DEFAULT_START = "a1 d4 b2S c2S b2W c2E b3W c3E b3N c3N"


class HouseOfDoors(Notation):
    name = "house_of_doors"
    kernels = SimpleNamespace(**vars(encoding) | vars(rules))
    max_cycles = 100
    variants = ({}, {"push": "straight", "start": "random"})
    known_options = (
        Option("push", str, "sweep", "sweep or straight."),
        Option("start", str, None, "a position, or random.", affects_weights=False),
        Option("size", int, 4, "3 to 8."),
        Option("doors", int, None, "how many, in a random start.", affects_weights=False),
    )
    board_options = ("size",)
    tasks = (TaskPlan("doors", {}, ("random", "greedy", "mcts:100", "alphabeta:2", "baseline_v2"), games=200),)

    def __init__(self, push: str, start: str | State | None, size: int, doors: int | None) -> None:
        self.push = one_of("push", push, ("sweep", "straight"))
        self.size = size = whole_number("size", size, 3, MAX_SIZE)
        self.geometry = geometry_of(size)
        self.tables = tables = build_tables(self.geometry, self.push)
        self.state_size = int(tables.steps_at) + 8
        self.observation_shape = size, size, KINDS
        if start is None:
            start = DEFAULT_START if size == 4 else "random"
        given = words(str(start) if isinstance(start, State) else start, "start")
        self.random_start = tables.random_start = given == ["random"]
        if self.random_start:
            doors = tables.doors = whole_number("doors", 2 * size if doors is None else doors, 0, size * size)
            start = "random"
        elif doors is not None:
            raise OptionError(f"doors={quote(doors)} needs start='random'; any other start has its own doors")
        else:
            first = tables.start[: self.state_size] = self.read_position(given)
            start = self.write_position(first)
            if first[PHASE] == OVER:
                raise OptionError(f"the game is already over in the start {quote(start)}: the mover is trapped")
        self.options = {"push": self.push, "start": start, "size": size, "doors": doors}

    def max_actions(self, turns: int) -> int:
        return 2 * turns

    def painter(self) -> HouseOfDoorsPainter:
        return HouseOfDoorsPainter(self)

    def guide(self) -> HouseOfDoorsGuide:
        return HouseOfDoorsGuide(self)

    def symmetries(self) -> Iterable[tuple[Integers, Integers]]:
        return symmetries(self.size)

    def tablebase_plan(self) -> tablebase_plan.TablebasePlan:
        from quarterturn.games.house_of_doors.tablebase.doors_plan import DoorsPlan  # few processes need it

        return DoorsPlan(self, self._count_doors())

    def jax_rules(self) -> JaxRules[Any]:
        from quarterturn.games.house_of_doors.jax_rules import DoorsRules  # JAX is optional

        return DoorsRules(self)

    def exam_path(self) -> Path | None:
        path = Path(__file__).with_name("exams") / f"{self.size}x{self.size}-{self._count_doors()}-{self.push}.jsonl.gz"
        return path if path.exists() else None

    def _count_doors(self) -> int:
        return int(self.tables.doors) if self.random_start else len(self.doors(self.tables.start))
