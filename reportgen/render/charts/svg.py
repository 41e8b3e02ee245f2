"""Makes matplotlib's SVG fit to inline: classes for colours, no ids, and short coordinates."""

import re
from html import escape
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from reportgen.render.wording import one_line

_NAMESPACE = "{http://www.w3.org/2000/svg}"
_DECIMAL = re.compile(r"-?\d+\.\d+")
_STEP = re.compile(r"([ML]) (\S+) (\S+)|z")
_KEPT_STYLE = re.compile(r"(?<![\w-])(opacity|stroke-width): ([\w.]+)")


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


class Label(NamedTuple):
    """Holds a text and its place. The browser sets it, so matplotlib need not lay it out."""

    x: float
    y: float
    text: str
    anchor: Literal["middle", "end"]
    classes: str
    is_upright: bool = False


def restyled(
    svg: str, layers: list[Attributes | Label], width: int, height: int, readings: str
) -> str:
    """Rewrite matplotlib's SVG. Layer n is a label, or goes to the artist with the id `mark-n`."""
    drawn = {group.get("id"): group for group in ElementTree.fromstring(svg).iter(f"{_NAMESPACE}g")}
    elements = []
    for place, layer in enumerate(layers):
        if isinstance(layer, Label):
            elements.append(_text(layer))
        else:
            elements += [_path(child, layer) for child in drawn.get(f"mark-{place}", ())]
    # Within single quotes, JSON's own need no escape.
    data = escape(readings, quote=False).replace("'", "&#39;")
    return (
        f'<svg viewBox="0 0 {width} {height}" aria-hidden="true" data-readings=\'{data}\'>'
        f"{''.join(elements)}</svg>"
    )


def _text(label: Label) -> str:
    x, y = _short(f"{label.x:f}"), _short(f"{label.y:f}")
    turn = f' transform="rotate(-90 {x} {y})"' if label.is_upright else ""
    start = f'<text class="{label.classes}" text-anchor="{label.anchor}" x="{x}" y="{y}"{turn}>'
    return f"{start}{escape(label.text)}</text>" if label.text else ""


def _path(element: ElementTree.Element, wanted: Attributes) -> str:
    pairs = [("class", wanted.classes.removesuffix(" solid"))]
    pairs += _KEPT_STYLE.findall(element.get("style", ""))
    pairs += [
        (f"data-{name}", escape(one_line(text))) for name, text in wanted.data.items() if text
    ]
    shared = " ".join(f'{name}="{value}"' for name, value in pairs)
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
