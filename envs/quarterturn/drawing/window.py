"""Pictures on the screen, through pygame."""

import os
import time
from collections.abc import Iterable
from typing import Any

from quarterturn.drawing.raster import image
from quarterturn.drawing.scene import FRAME_RATE
from quarterturn.drawing.shapes import Picture
from quarterturn.extras import require

_MAX_SIDE = 900  # pixels, so that the largest boards fit a screen
_dismissed: set[int] = set()  # windows that their user has closed; all windows share one queue of events


class NoDisplay(RuntimeError):
    pass


def window_library() -> Any:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    require("PIL.Image", "window")
    pygame = require("pygame", "window")
    if not hasattr(pygame, "Window"):
        advice = 'run: pip uninstall pygame pygame-ce, then pip install ".[window]"'
        raise ModuleNotFoundError(f"the window needs pygame-ce, not pygame; in the quarterturn checkout, {advice}")
    return pygame


class Window:
    def __init__(self, title: str, sample: Picture) -> None:
        pygame = window_library()
        self._scale = min(1, _MAX_SIDE / max(sample.width, sample.height))
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL would keep SIGTERM from ending the program
        try:
            pygame.display.init()
            # With no screen, SDL falls back on a driver that draws nowhere. That is only right if it was asked for.
            if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
                raise NoDisplay("there is no display")
            self._window = pygame.Window(title, (round(sample.width * self._scale), round(sample.height * self._scale)))
        except pygame.error as error:
            raise NoDisplay(f"no window can be opened ({error})") from None

    def play(self, frames: Iterable[Picture], pause: float) -> None:
        """Show frames at their pace, skipping those that are late, and rest on the last."""
        pygame, pictures, start = window_library(), list(frames), time.monotonic()
        for number, picture in enumerate(pictures, 1):
            due = start + number / FRAME_RATE
            if self._is_open() and (number == len(pictures) or time.monotonic() < due):
                pixels = image(picture, self._scale)
                self._window.get_surface().blit(pygame.image.frombytes(pixels.tobytes(), pixels.size, "RGB"), (0, 0))
                self._window.flip()
                self._wait(due)
        self._wait(time.monotonic() + pause)

    def close(self) -> None:
        self._window.destroy()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # a copy of what holds a window has none, until it opens its own

    def _wait(self, until: float) -> None:
        while self._is_open() and time.monotonic() < until:
            time.sleep(0.005)

    def _is_open(self) -> bool:
        pygame = window_library()
        for event in pygame.event.get():
            if event.type == pygame.WINDOWCLOSE and event.window is not None:
                event.window.hide()
                _dismissed.add(event.window.id)
        return self._window.id not in _dismissed
