"""What an evaluation had done by the time that it was stopped."""

from typing import Any

_NOTE = "This error's `finished` is "


def leave_on(error: BaseException, finished: object, what: str) -> None:
    """Let an error or Ctrl-C carry a result, as its attribute `finished`, in place of any that it carried."""
    take_from(error)
    vars(error)["finished"] = finished
    error.add_note(f"{_NOTE}{what}.")


def take_from(error: BaseException) -> Any:
    """The result that it carried, or None. It no longer does."""
    if "finished" in vars(error):
        error.__notes__ = [note for note in getattr(error, "__notes__", ()) if not note.startswith(_NOTE)]
    return vars(error).pop("finished", None)
