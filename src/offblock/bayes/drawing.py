"""A network as a picture, with a bar chart in every node."""

import math
from collections.abc import Collection, Mapping
from html import escape
from typing import NamedTuple

from offblock.bayes.inference import Evidence, marginals
from offblock.bayes.network import Network
from offblock.report.charts import COLOURS, MUTED

WIDTH, GAP, ROW, HEADING, LAYER_GAP, PER_LAYER = 204, 22, 17, 30, 64, 5
LABEL, BAR = 100, 50


class _Box(NamedTuple):
    left: float
    top: float
    height: float


def draw(network: Network, given: Evidence | None = None, arcs_into: Collection[str] | None = None) -> str:
    """HTML for a page: each node's posterior, parents above children. `arcs_into` limits the arcs that are drawn."""
    arcs = [
        (parent, node.name) for node in network for parent in node.parents if not arcs_into or node.name in arcs_into
    ]
    layers, chances = _layers(network, arcs), marginals(network, given)
    width, top, boxes = max(map(len, layers)) * (WIDTH + GAP) + GAP, float(GAP), {}
    for layer in layers:
        left = (width - len(layer) * (WIDTH + GAP) + GAP) / 2
        for place, name in enumerate(layer):
            boxes[name] = _Box(left + place * (WIDTH + GAP), top, HEADING + ROW * len(chances[name]) + 6)
        top += max(boxes[name].height for name in layer) + LAYER_GAP

    lines = []
    for parent, child in arcs:
        beside = sorted(boxes[other] for other, below in arcs if below == child)
        share = (beside.index(boxes[parent]) + 1) / (len(beside) + 1)
        lines.append(_arc(boxes[parent], boxes[child], share, [[boxes[name] for name in layer] for layer in layers]))
    known = {network[name].name for name in given or {}}
    nodes = [_node(name, chances[name], box, name in known) for name, box in boxes.items()]
    return (
        f'<div class="scroll"><svg class="network" role="img" aria-label="The network" font-size="12" width="{width}" '
        f'height="{top - LAYER_GAP + GAP}" style="display:block;margin:auto">'
        '<marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">'
        f'<path d="M0 0L8 4L0 8z" fill="{MUTED}"/></marker>'
        f'<g fill="none" stroke="{MUTED}" stroke-width="1.4">{"".join(lines)}</g>{"".join(nodes)}</svg></div>'
    )


def _arc(parent: _Box, child: _Box, share: float, layers: list[list[_Box]]) -> str:
    """Down through a gap in each layer on the way, to `share` of the way along the child's top."""
    x, end = parent.left + WIDTH / 2, child.left + WIDTH * share
    path = f"M{x} {parent.top + parent.height}"
    for layer in layers:
        if parent.top < (top := layer[0].top) <= child.top:
            gaps = [box.left + side for box in layer for side in (-GAP / 2, WIDTH + GAP / 2)]
            on = end if top == child.top else min((abs(gap - (3 * x + end) / 4), gap) for gap in gaps)[1]
            path += f"V{top - LAYER_GAP}C{x:.0f} {top - 20} {on:.0f} {top - LAYER_GAP + 10} {on:.0f} {top}"
            x = on
    return f'<path d="{path}" marker-end="url(#head)"/>'


def _layers(network: Network, arcs: list[tuple[str, str]]) -> list[list[str]]:
    """Each node as low as its children allow, in rows that fit a page."""
    levels: dict[str, int] = {}
    for place in reversed(network.parents_first()):
        name = network.names[place]
        levels[name] = max((levels[child] + 1 for parent, child in arcs if parent == name), default=0)
    layers = []
    for level in sorted(set(levels.values()), reverse=True):
        names = [name for name in network.names if levels[name] == level]
        across = math.ceil(len(names) / math.ceil(len(names) / PER_LAYER))
        layers += [names[start : start + across] for start in range(0, len(names), across)]
    return layers


def _node(name: str, chances: Mapping[str, float], box: _Box, known: bool) -> str:
    fill = "#fff5df" if known else "#fff"
    parts = [
        f'<rect width="{WIDTH}" height="{box.height}" rx="5" fill="{fill}" stroke="{MUTED}"/>',
        f'<text x="8" y="19" font-size="13" font-weight="600">{_label(name, 24)}</text>',
    ]
    for row, (state, chance) in enumerate(chances.items()):
        y = HEADING + ROW * row
        parts.append(
            f'<text x="8" y="{y + 11}">{_label(state, 13)}</text>'
            f'<rect x="{LABEL}" y="{y + 1}" width="{BAR * chance:.1f}" height="12" fill="{COLOURS[0]}"/>'
            f'<text x="{WIDTH - 8}" y="{y + 11}" text-anchor="end">{chance:.1%}</text>'
        )
    return f'<g class="node" transform="translate({box.left} {box.top})">{"".join(parts)}</g>'


def _label(text: str, room: int) -> str:
    return escape(text) if len(text) <= room else f"<title>{escape(text)}</title>{escape(text[: room - 1])}…"
