"""What the environments of all frameworks have in common."""

from collections.abc import Mapping
from typing import Any, ClassVar

from quarterturn.adapters.renderer import RENDER_MODES, Renderer
from quarterturn.core.errors import QuarterturnError, one_of, quote
from quarterturn.core.game import Game


class Rendered:
    """A `render_mode` that may be assigned at any time."""

    game: Game
    _RENDER_MODES: ClassVar[tuple[str, ...]] = RENDER_MODES
    _renderer: Renderer
    _watched: bool  # in "human" mode an environment shows every change by itself

    @property
    def render_mode(self) -> str | None:
        """How `render` shows the game. It may be assigned at any time."""
        return self._renderer.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        renderer = Renderer(self.game, None if mode is None else one_of("render_mode", mode, self._RENDER_MODES))
        if hasattr(self, "_renderer"):
            self._renderer.close()
        self._renderer, self._watched = renderer, mode == "human"


def read_options(options: object) -> Mapping[str, Any]:
    """The `options` of a reset."""
    if options is not None and not isinstance(options, Mapping):
        raise QuarterturnError(f"options must be a dict such as {{'position': text}}, not {quote(options)}")
    return options or {}
