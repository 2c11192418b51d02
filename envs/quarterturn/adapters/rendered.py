"""What `render()` gives, for the environments of every framework."""

import sys
import warnings
from typing import Any, ClassVar, TextIO

from quarterturn.core.errors import one_of
from quarterturn.core.game import Game, State
from quarterturn.drawing.raster import rgb_array
from quarterturn.drawing.window import NoDisplay, Window, window_library
from quarterturn.jit.arrays import Array
from quarterturn.records.pictures import LastMove, animate, draw

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 2

_STAND_INS = dict(zip("↑→↓←↗↘↙↖·", "^>v<9317.", strict=True)) | {"±": "+/-"}  # the diagonals lie as on a keypad


def fit_for(stream: TextIO, text: str) -> str:
    """The text, with a stand-in for each sign that the stream's encoding lacks."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    lacking = {ord(sign): other for sign, other in _STAND_INS.items() if not sign.encode(encoding, "ignore")}
    return text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding)


def render_metadata(game: Game) -> dict[str, Any]:
    """The entries that an environment's `metadata` needs."""
    modes = [mode for mode in RENDER_MODES if mode != "rgb_array" or game.engine.has_picture]
    return {"render_modes": modes, "render_fps": RENDER_FPS}


class Rendered:
    """An environment that shows positions, as its `render_mode` asks."""

    game: Game
    _RENDER_MODES: ClassVar[tuple[str, ...]] = RENDER_MODES
    _window: Window | None = None

    @property
    def render_mode(self) -> str | None:
        """How `render` shows the game. It may be assigned at any time."""
        return self._render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        mode = None if mode is None else one_of("render_mode", mode, self._RENDER_MODES)
        wants_window = mode == "human" and self.game.engine.has_picture
        if wants_window:  # rgb_array is not checked here: some libraries ask for it and never render
            window_library()
        self._close_window()
        self._render_mode, self._wants_window = mode, wants_window
        self._watched = mode == "human"  # then the environment shows every change by itself

    def _render(self, state: State, last: LastMove | None = None) -> str | Array | None:
        """`last` is the position before `state` and the action that was played in it."""
        if self._render_mode == "ansi":
            return state.diagram()
        if self._render_mode == "rgb_array":
            return rgb_array(draw(state, last))
        if self._watched:
            self._show_person(state, last)
        else:
            warnings.warn("render() draws nothing unless the environment has a render_mode", stacklevel=3)
        return None

    def _close_window(self) -> None:
        if self._window is not None:
            self._window.close()
        self._window = None
        self._shown: tuple[State, LastMove | None] | None = None

    def _show_person(self, state: State, last: LastMove | None) -> None:
        is_new, self._shown = self._shown != (state, last), (state, last)
        if self._wants_window and self._window is None:
            try:
                self._window = Window(state.game.name, draw(state, last))
            except NoDisplay as error:
                warnings.warn(f"{error}, so render_mode='human' prints the board instead", stacklevel=4)
                self._wants_window = False
        if self._window is None:
            if is_new:
                print(fit_for(sys.stdout, state.diagram()), end="\n\n")
        elif is_new:
            self._window.play(animate(*last) if last else [draw(state)], 1 / RENDER_FPS)
        else:
            self._window.play([draw(state, last)], 0)
