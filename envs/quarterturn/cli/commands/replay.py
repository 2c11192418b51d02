"""`quarterturn replay`: check records, and show them as text, JSON or a picture."""

import contextlib
import itertools
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from quarterturn.cli.flags import AsJson
from quarterturn.cli.outputs import check_outputs
from quarterturn.core.errors import NotationError, OptionError, QuarterturnError, printable, whole_number
from quarterturn.core.record import Record, write_result
from quarterturn.evaluation.progress import progress_bar
from quarterturn.outputs import PICTURE
from quarterturn.records.export import check_picture_name, save_picture
from quarterturn.records.reader import read_section, sections_of


def command(
    file: Annotated[Path, typer.Argument(help="A file of records.", show_default=False)],
    number: Annotated[int | None, typer.Option(help="Only this record, counting from 1.")] = None,
    move: Annotated[int | None, typer.Option(help="Stop after so many moves.")] = None,
    final: Annotated[bool, typer.Option("--final", help="Print only each record's last position.")] = False,
    out: Annotated[Path | None, typer.Option(help="Write a .gif of the game, or a .png or .svg of its end.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check game records and show them."""
    if out is not None and as_json:
        raise OptionError("--out and --json cannot be used together; choose one")
    if number is not None:
        whole_number("--number", number, 1, sys.maxsize)
    if move is not None:
        whole_number("--move", move, 0)
    records = ((count, _until(record, move)) for count, record in _chosen(file, number))
    if out is not None:
        check_picture_name(out)
        check_outputs([(out, PICTURE)], [file])
        (_, record), *others = itertools.islice(records, 2)
        if others:
            raise OptionError(f"{file} holds several records, and a picture shows one; choose it with --number")
        is_long = out.suffix.lower() == ".gif" and len(record.actions) > 20
        with progress_bar("moves", len(record.actions)) if is_long else contextlib.nullcontext(int) as advance:
            save_picture(record, out, progress=advance)
        print(f"Wrote {printable(str(out))}.", file=sys.stderr)
    elif as_json:
        _print_json(record for _, record in records)
    else:
        for count, record in records:
            _print_text(count, record, final)


def _chosen(file: Path, number: int | None) -> Iterator[tuple[int, Record]]:
    """A damaged record hides no other, so it is refused only after them."""
    count, faults = 0, list[str]()
    for count, section in enumerate(itertools.islice(sections_of(file), number), 1):
        try:
            if number in (None, count):
                yield count, read_section(section, str(file))
        except NotationError as error:
            faults.append(error.plain)
    if faults:
        raise NotationError(faults[0] + f" (the first of {len(faults):,} bad records)" * (len(faults) > 1))
    if count < (number or 1):
        raise QuarterturnError(f"{file} has no record {number or 1}: it holds {count or 'none'}")


def _until(record: Record, move: int | None) -> Record:
    if move is None or move >= len(record.actions):
        return record
    return Record(record.start, record.actions[:move], agents=record.agents, opening=min(record.opening, move))


def _print_text(number: int, record: Record, final: bool) -> None:
    states, result = record.states(), record.result
    print(f"record {number}: {record.game}")
    if record.agents:
        print(printable(", ".join(f"player_{seat} is {name}" for seat, name in enumerate(record.agents))))
    for count in range(len(record.actions) if final else 0, len(states)):
        print()
        if count:
            before = states[count - 1]
            how = " at random" * (count <= record.opening)
            print(f"{count}. player_{before.mover} plays {before.move(record.actions[count - 1])}{how}")
        print(states[count].diagram())
    ending = f" ({record.interruption})" if record.interruption else ""
    print(f"result: {'unfinished' if result is None else write_result(result)}{ending}\n")


def _print_json(records: Iterable[Record]) -> None:
    """One list, written as it is read, with a record on each line. It is closed after a bad record too."""
    count = 0
    try:
        for count, entry in enumerate(map(_as_json, records), 1):
            print(",\n" if count > 1 else "[\n", entry, end="")
    finally:
        if count:
            print("\n]")


def _as_json(record: Record) -> str:
    last = record.states()[-1]
    entry = {
        "game": record.game.name,
        "version": record.game.version,
        "options": record.game.options,
        "agents": record.agents,
        "opening": record.opening,
        "start": str(record.start),
        "moves": record.moves,
        "actions": record.actions,
        "position": str(last),
        "end": record.end or ("over" if last.is_over else "unfinished"),
        "result": record.result,
    }
    return json.dumps(entry, default=str)
