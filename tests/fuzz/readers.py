"""What each reader of text must do with any bytes: raise one of our errors, or give a value that reads back."""

import contextlib
import io

import quarterturn as qt
from quarterturn.records.reader import read_section
from quarterturn.records.section import split

GAMES = (
    qt.game("turning_points", board="3x3"),
    qt.game("turning_points", players=3, board="hex:#../.../..#"),
    qt.game("house_of_doors"),
    qt.game("house_of_doors", size=3, push="straight"),
)


def accepted(read, *arguments, **options):
    """A list of the result, or an empty one if it was refused."""
    with contextlib.suppress(qt.QuarterturnError):
        return [read(*arguments, **options)]
    return []


def text_of(data):
    return data.decode("utf-8", "surrogateescape")


def exercise(state):
    assert state.game.parse(str(state)) == state
    assert state.diagram()
    assert bool(state.legal_actions()) != state.is_over
    for action in state.legal_actions()[-1:]:
        assert state.play(action).observation().any()


def position(data):
    for game in GAMES:
        for state in accepted(game.parse, text_of(data)):
            exercise(state)
    for game in accepted(qt.game, "house_of_doors", start=text_of(data)):
        exercise(game.start(0))


def move(data):
    for game in GAMES:
        start = game.start(0)
        for state in (start, start.play(start.legal_actions()[-1])):
            for action in accepted(state.action, text_of(data)):
                assert state.action(state.move(action)) == action
                assert bool(accepted(state.play, action)) == (action in state.legal_actions())


def board(data):
    text, _, seats = text_of(data).partition("|")
    for game in accepted(qt.game, "turning_points", board=text, seats=seats or None):
        assert qt.game(game.name, **game.options) == game
        exercise(game.start())


def read_all(data):
    return [read_section(section, "fuzz") for section in split(io.BytesIO(data))]


def record(data):
    for records in accepted(read_all, data):
        assert read_all("".join(map(str, records)).encode()) == records


# For each reader, input that it accepts, for the fuzzer to start from.
SAMPLES = {
    position: [b"a1E c3N", b"-", b"b2NW, A1sw", b"a1 c3 b2N b1W turn=1 second=b3S", b"b2 c1 second", b"random"],
    move: [b"c3N", b"b2NE", b"b2N-W", "b2N\u2013W".encode()],
    board: [b"8x8|W,E", b"hexagon:4|NE SW", b"rhombus:3", b"..../.#../...#", b"hex:#..\n...\n..#"],
    record: [
        b"# a comment\ngame: turning_points\nversion: 0\nboard: 2x2\nmoves: b1E a1N\n  a2S b2W\nresult: 1 -1\n",
        b"game: turning_points\nplayers: 3\nboard: hex:../..\nseats: E W NE\nreward: margin\nmoves: 1. a1E\n",
        b"game: house_of_doors\nsize: 3\ndoors: 1\nposition: a1 c3 b2N\nmoves: a1N b2N-W\nend: forfeit 1\n",
        b"game: house_of_doors\npush: straight\nstart: a1 d4\nmoves:\nend: truncated\nresult: 0/1 0.0\n",
    ],
}
