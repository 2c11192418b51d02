"""Pictures as SVG."""

import html
from collections.abc import Iterable

from quarterturn.drawing.shapes import Disc, Line, Picture, Point, Polygon, Shape, Text

# What all shapes inherit from the picture.
STYLE = {
    "stroke-linecap": "round",
    "stroke-linejoin": "round",
    "font-family": "system-ui, Helvetica, Arial, sans-serif",
    "font-weight": "500",
}


def svg(picture: Picture) -> str:
    size = {"width": str(picture.width), "height": str(picture.height)}
    root = {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {picture.width} {picture.height}", "role": "img"}
    children = [("title", {}, picture.description), *map(element, picture.shapes)]
    body = "".join(_markup(tag, attributes, _escape(text)) for tag, attributes, text in children)
    return _markup("svg", root | size | STYLE, "\n" + body)


def element(shape: Shape) -> tuple[str, dict[str, str], str]:
    """A shape's tag, attributes and text."""
    match shape:
        case Polygon(points, colour, rounding):
            edge = {"stroke": colour, "stroke-width": _number(2 * rounding)} if rounding else {}
            return "polygon", {"points": path(points), "fill": colour, **edge}, ""
        case Line(points, colour, width):
            stroke = {"stroke": colour, "stroke-width": _number(width)}
            return "polyline", {"points": path(points), "fill": "none", **stroke}, ""
        case Disc((x, y), radius, colour):
            return "circle", {"cx": _number(x), "cy": _number(y), "r": _number(radius), "fill": colour}, ""
        case Text((x, _), text, size, colour, align):
            place = {"x": _number(x), "y": _number(shape.baseline), "text-anchor": align}
            return "text", {**place, "font-size": _number(size), "fill": colour}, text
    raise TypeError(f"a picture is made of Polygon, Line, Disc and Text, not {type(shape).__name__}")


def path(points: Iterable[Point]) -> str:
    return " ".join(f"{_number(x)},{_number(y)}" for x, y in points)


def _number(value: float) -> str:
    return f"{round(value, 1) + 0.0:g}"


def _escape(text: str) -> str:
    return html.escape("".join(filter(str.isprintable, text)))  # XML has no way to write most control characters


def _markup(tag: str, attributes: dict[str, str], content: str) -> str:
    opening = " ".join([tag, *(f'{name}="{_escape(value)}"' for name, value in attributes.items())])
    return f"<{opening}>{content}</{tag}>\n" if content else f"<{opening}/>\n"
