"""What happens after an illegal action."""

import warnings

from quarterturn.core.errors import IllegalMove, one_of
from quarterturn.core.game import State, refusal


class Referee:
    """What `illegal=` asks for: an error, or a forfeit with a warning the first time."""

    def __init__(self, illegal: str) -> None:
        self._raises = one_of("illegal", illegal, ("raise", "lose")) == "raise"
        self._warned = False

    def object_to(self, position: State, action: int, offender: str, prefix: str = "") -> None:
        """The action is an illegal one, or the id after the game's own, with which a seat waits."""
        if self._warned:
            return
        waits = action == position.game.num_actions
        error = IllegalMove(f"the mover may not wait (action {action})") if waits else refusal(position, action)
        if self._raises:
            raise IllegalMove(f'{prefix}{error} (with illegal="lose" it forfeits the game)', plain=error.plain)
        warnings.warn(f"{offender} forfeits: {prefix}{error}", stacklevel=4)
        self._warned = True
