"""Makes matplotlib's SVG fit to inline: classes for colours, no ids, and short coordinates."""

import re
from html import escape
from typing import NamedTuple
from xml.etree import ElementTree

from reportgen.render.wording import one_line

_NAMESPACE = "{http://www.w3.org/2000/svg}"
_DECIMAL = re.compile(r"-?\d+\.\d+")
_STEP = re.compile(r"([ML]) (\S+) (\S+)|z")
_KEPT_STYLE = re.compile(r"(?<![\w-])(opacity|stroke-width|text-anchor): ([\w.]+)")


class Box(NamedTuple):
    """Gives a rectangle in SVG's coordinates, which start at the top left."""

    x: float
    y: float
    width: float
    height: float


class Attributes(NamedTuple):
    """Holds the classes, clipping and data attributes that an artist's elements are to have."""

    classes: str
    clip: Box | None
    data: dict[str, str]


def restyled(svg: str, attributes: list[Attributes], width: int, height: int, readings: str) -> str:
    """Rewrite matplotlib's SVG, giving `attributes[n]` to the artist with the id `mark-n`."""
    elements = []
    for group in ElementTree.fromstring(svg).iter(f"{_NAMESPACE}g"):
        kind, _, place = group.get("id", "").partition("-")
        if kind == "mark":
            elements += [_element(child, attributes[int(place)]) for child in group]
    # Within single quotes, JSON's own need no escape.
    data = escape(readings, quote=False).replace("'", "&#39;")
    return (
        f'<svg viewBox="0 0 {width} {height}" aria-hidden="true" data-readings=\'{data}\'>'
        f"{''.join(elements)}</svg>"
    )


def _element(element: ElementTree.Element, wanted: Attributes) -> str:
    pairs = [("class", wanted.classes.removesuffix(" solid"))]
    pairs += _KEPT_STYLE.findall(element.get("style", ""))
    pairs += [
        (f"data-{name}", escape(one_line(text))) for name, text in wanted.data.items() if text
    ]
    shared = " ".join(f'{name}="{value}"' for name, value in pairs)
    if element.tag == f"{_NAMESPACE}text":
        place = f'x="{element.get("x", 0)}" y="{element.get("y", 0)}"'
        turn = element.get("transform", "")
        if not re.match(r"rotate\(-?0 ", turn):
            place += f' transform="{turn}"'
        return f"<text {shared} {_short(place)}>{escape(element.text or '')}</text>"
    outline = _outline(element.get("d", ""))
    if not outline:
        return ""
    path = f'<path {shared} d="{outline}"/>'
    if wanted.clip is None:
        return path
    # An inner viewport clips, and unlike a clip path needs no id that is unique on the page.
    x, y, width, height = (f"{side:.1f}" for side in wanted.clip)
    place = f'x="{x}" y="{y}" width="{width}" height="{height}"'
    return f'<svg {place} viewBox="{x} {y} {width} {height}">{path}</svg>'


def _outline(path: str) -> str:
    """Write a path of straight lines briefly: a level or upright one needs one coordinate."""
    steps: list[str] = []
    at = ("", "")
    for command, x, y in _STEP.findall(_short(path)):
        if command == "L" and (x, y) == at and steps[-1].startswith("M"):
            steps.append("h.1")  # A dot. With no length at all, Firefox prints it as a streak.
        elif command == "L" and y == at[1]:
            steps.append(f"H{x}")
        elif command == "L" and x == at[0]:
            steps.append(f"V{y}")
        else:
            steps.append(f"{command}{x} {y}" if command else "z")
        at = (x, y)
    return "".join(steps)


def _short(coordinates: str) -> str:
    return _DECIMAL.sub(lambda found: f"{float(found[0]):.1f}".removesuffix(".0"), coordinates)
