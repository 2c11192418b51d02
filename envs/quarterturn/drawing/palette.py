"""The colours of all pictures. No fact is told by colour alone."""

PAPER = "#faf7f0"
CARD = "#f0eadc"
BOARD = "#d9cdb4"
TILE = "#fffdf8"
STONE = "#c9c4b8"  # of what nobody owns
MUTED = "#6f6a5f"
INK = "#2b2d36"
WHITE = "#ffffff"
GLOW = "#ffe49a"  # of what the last move touched

# From Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
_SEATS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def seat_colour(seat: int) -> str:
    """The colour of a `seat`, as `#rrggbb`."""
    return _SEATS[seat % len(_SEATS)]


def on(colour: str) -> str:
    """The colour for a mark on this `colour`."""
    red, green, blue = bytes.fromhex(colour[1:])
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 145 else WHITE


def mix(colour: str, other: str, part: float) -> str:
    """The `colour`, with this `part` of the `other`."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(first + part * (second - first)) for first, second in pairs).hex()
