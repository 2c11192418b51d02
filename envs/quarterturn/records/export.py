"""Records as picture files."""

from collections.abc import Callable, Iterator
from pathlib import Path

from quarterturn.core.errors import OptionError, quote
from quarterturn.core.record import Record
from quarterturn.drawing.gif import write_gif
from quarterturn.drawing.raster import image
from quarterturn.drawing.scene import FRAME_RATE
from quarterturn.drawing.shapes import Picture
from quarterturn.drawing.svg import svg
from quarterturn.outputs import PICTURE, write_output
from quarterturn.records.pictures import animate, draw, duration

_FIRST_PAUSE, _PAUSE, _LAST_PAUSE = 1.0, 0.6, 3.0  # seconds
_MAX_FRAMES = 1000  # of motion; a longer game gets fewer for each second


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in (".gif", ".png", ".svg"):
        raise OptionError(f"a picture's name ends in .gif, .png or .svg, not {quote(path.name)}")


def last_picture(record: Record) -> Picture:
    states = record.states()
    return draw(states[-1], (states[-2], record.actions[-1]) if record.actions else None, record.interruption)


def save_picture(
    record: Record, path: Path, scale: float = 1, rate: float = FRAME_RATE, progress: Callable[[int], object] = int
) -> None:
    """The whole game as a GIF, or its last position as a PNG or an SVG. `progress` is told of each move drawn."""
    check_picture_name(path)
    picture = last_picture(record)
    with write_output(path, PICTURE) as file:
        match path.suffix.lower():
            case ".gif":
                write_gif(file, _frames(record, rate, progress), scale)
            case ".png":
                image(picture, scale).save(file, "PNG")
            case _:
                file.write(svg(picture).encode())


def _frames(record: Record, rate: float, progress: Callable[[int], object]) -> Iterator[tuple[Picture, float]]:
    rate = min(rate, _MAX_FRAMES / (sum(map(duration, record.states(), record.actions)) or 1))
    resting, pause = draw(record.start), _FIRST_PAUSE
    for before, action in zip(record.states(), record.actions, strict=False):
        yield resting, pause
        (*moving, resting), pause = animate(before, action, rate=rate), _PAUSE
        yield from ((frame, 1 / rate) for frame in moving)
        progress(1)
    yield last_picture(record), _LAST_PAUSE
