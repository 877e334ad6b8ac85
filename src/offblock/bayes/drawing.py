"""A network as a picture, with a bar chart in every node."""

import math
from collections.abc import Collection, Mapping
from html import escape

from offblock.bayes.inference import Evidence, marginals
from offblock.bayes.network import Network
from offblock.report.charts import COLOURS, MUTED

WIDTH, GAP, ROW, HEADING, LAYER_GAP, PER_LAYER = 212, 18, 17, 30, 64, 5
LABEL, BAR = 86, 72


def draw(network: Network, given: Evidence | None = None, arcs_into: Collection[str] | None = None) -> str:
    """HTML for a page: each node's posterior, parents above children. `arcs_into` limits the arcs that are drawn."""
    arcs = [
        (parent, node.name) for node in network for parent in node.parents if not arcs_into or node.name in arcs_into
    ]
    layers, chances = _layers(network, arcs), marginals(network, given)
    heights = {node.name: HEADING + ROW * len(node.states) + 6 for node in network}
    width, top, corners = max(map(len, layers)) * (WIDTH + GAP) + GAP, GAP, {}
    for layer in layers:
        left = (width - len(layer) * (WIDTH + GAP) + GAP) / 2
        corners |= {name: (left + place * (WIDTH + GAP), top) for place, name in enumerate(layer)}
        top += max(heights[name] for name in layer) + LAYER_GAP

    lines = []
    for parent, child in arcs:
        beside = sorted((corners[other], other) for other, below in arcs if below == child)
        share = (beside.index((corners[parent], parent)) + 1) / (len(beside) + 1)
        x1, y1 = corners[parent][0] + WIDTH / 2, corners[parent][1] + heights[parent]
        x2, y2 = corners[child][0] + WIDTH * share, corners[child][1]
        lines.append(f'<path d="M{x1} {y1}C{x1} {y2 - 20} {x2:.0f} {y2 - 50} {x2:.0f} {y2}" marker-end="url(#head)"/>')
    known = {network[name].name for name in given or {}}
    boxes = [_box(name, chances[name], corners[name], heights[name], name in known) for name in corners]
    return (
        f'<div class="scroll"><svg class="network" role="img" aria-label="The network" font-size="12" width="{width}" '
        f'height="{top - LAYER_GAP + GAP}" style="display:block;margin:auto">'
        '<marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">'
        f'<path d="M0 0L8 4L0 8z" fill="{MUTED}"/></marker>'
        f'<g fill="none" stroke="{MUTED}" stroke-width="1.4">{"".join(lines)}</g>{"".join(boxes)}</svg></div>'
    )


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


def _box(name: str, chances: Mapping[str, float], corner: tuple[float, float], height: int, known: bool) -> str:
    parts = [
        f'<rect width="{WIDTH}" height="{height}" rx="5" fill="{"#fff5df" if known else "#fff"}" stroke="{MUTED}"/>',
        f'<text x="8" y="19" font-size="13" font-weight="600">{_label(name, 28)}</text>',
    ]
    for row, (state, chance) in enumerate(chances.items()):
        y = HEADING + ROW * row
        parts.append(
            f'<text x="8" y="{y + 11}">{_label(state, 12)}</text>'
            f'<rect x="{LABEL}" y="{y + 1}" width="{BAR * chance:.1f}" height="12" fill="{COLOURS[0]}"/>'
            f'<text x="{WIDTH - 8}" y="{y + 11}" text-anchor="end">{chance:.1%}</text>'
        )
    return f'<g class="node" transform="translate({corner[0]} {corner[1]})">{"".join(parts)}</g>'


def _label(text: str, room: int) -> str:
    return escape(text) if len(text) <= room else f"<title>{escape(text)}</title>{escape(text[: room - 1])}…"
