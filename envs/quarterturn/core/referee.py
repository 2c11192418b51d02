"""What happens after an illegal action."""

import warnings

from quarterturn.core.errors import IllegalMove, NotationError, QuarterturnError, one_of
from quarterturn.core.game import State, action_id, refusal

NO_MOVE = -1  # an action that always forfeits


def loses(illegal: object) -> bool:
    """A user's `illegal=`."""
    return one_of("illegal", illegal, ("raise", "lose")) == "lose"


class Referee:
    """What `illegal=` asks for: an error, or a forfeit with a warning the first time."""

    def __init__(self, illegal: str) -> None:
        self._raises, self._warned = not loses(illegal), False

    def read(self, position: State, action: object, offender: str) -> int:
        """The id of a user's action, which may be illegal; NO_MOVE for text that forfeits."""
        try:
            return action_id(position, action)
        except NotationError as error:
            self._object(error, offender, "")
            return NO_MOVE

    def object_to(self, position: State, action: int, offender: str, prefix: str = "") -> None:
        """The action is an illegal one, or the id after the game's own, with which a seat waits."""
        if not self._warned:
            waits = action == position.game.num_actions
            error = IllegalMove(f"the mover may not wait (action {action})") if waits else refusal(position, action)
            self._object(error, offender, prefix)

    def _object(self, error: QuarterturnError, offender: str, prefix: str) -> None:
        if self._raises:
            raise type(error)(
                f'{prefix}{error} (with illegal="lose" it forfeits the game)', plain=error.plain
            ) from None
        if not self._warned:
            warnings.warn(f"{offender} forfeits: {prefix}{error}", stacklevel=5)
        self._warned = True
