"""What the text of all games shares: words."""

import re

from quarterturn.core.errors import NotationError, quote

MAX_TEXT = 20_000  # characters in a move, a position or a board

_DASHES = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")  # what word processors make of a hyphen


def words(text: object, what: str) -> list[str]:
    """The lower-case words of a `text`, parted by white space or commas. A `NotationError` calls it `what`."""
    if not isinstance(text, str):
        raise NotationError(f"a {what} must be text, not {quote(text)}")
    if len(text) > MAX_TEXT:
        raise NotationError(f"a {what} may have {MAX_TEXT:,} characters at most, not {len(text):,}")
    return re.findall(r"[^\s,]+", text.lower().translate(_DASHES))
