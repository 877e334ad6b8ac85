"""Nodes as a file holds them, on their way to or from a Network.

What a format has no place for travels in a *note*: a URL-encoded text in a comment or property, which other programs
keep or ignore. A node's note gives its ranges, and the true names behind stand-in identifiers. The network's note gives
its origin.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, urlencode

import numpy as np

from offblock.bayes.formats.identifiers import NamingRules
from offblock.bayes.network import MAX_CELLS, Network, Node, Origin, check_table_size
from offblock.core.arrays import Floats
from offblock.core.errors import OffblockError
from offblock.core.messages import Message

MAX_NODES = 10_000
MAX_STATES = 10_000

NOTE = "offblock"
"""The name of the property that holds a note."""

FILLER_STATE = "offblock_never"
"""pyAgrum refuses a node with one state. Such a node is written with this second state, whose chance is 0."""

COLUMN_PX = 200
ROW_PX = 150
NODES_IN_A_ROW = 6


@dataclass
class FileNode:
    """A node under its identifiers. A reader may give `table` and `experience` flat, with the last parent fastest."""

    identifier: str
    """The node's name in the file, which may be a stand-in. `states` and `parents` are as in the file too."""
    states: list[str]
    parents: list[str] = field(default_factory=list)
    table: Floats = field(default_factory=lambda: np.empty(0))
    """The chance of each state, for each combination of the parents' states."""
    experience: Floats | None = None
    """The number of cases behind each row of the table, if the file gives it."""
    note: str = ""
    title: str = ""
    """The caption in the other program's drawing."""
    levels: tuple[float, ...] = ()
    """A number for each state, or the edges of the states' ranges, which are one more."""
    position: tuple[float, ...] = ()
    """The x and y of the node's centre in that drawing, or nothing."""


def table_shapes(nodes: Sequence[FileNode]) -> list[tuple[int, ...]]:
    """The shape of each node's table. A reader calls this before it fills any table, to refuse what is too large."""
    sizes = {node.identifier: len(node.states) for node in nodes}
    if not nodes or len(sizes) < len(nodes):
        raise OffblockError("bayes.nodes_not_distinct")
    shapes = []
    for node in nodes:
        if not node.states:
            raise OffblockError("bayes.states_not_distinct", node=node.identifier)
        if unknown := [parent for parent in node.parents if parent not in sizes]:
            raise OffblockError("bayes.wrong_parent", node=node.identifier, parent=unknown[0])
        shapes.append(tuple(sizes[member] for member in (*node.parents, node.identifier)))
        check_table_size(node.identifier, shapes[-1])
    if len(nodes) > MAX_NODES or max(sizes.values()) > MAX_STATES or sum(map(math.prod, shapes)) > MAX_CELLS:
        raise OffblockError("bayes.network_too_large", nodes=MAX_NODES, states=MAX_STATES, cells=MAX_CELLS)
    return shapes


def equal_chances(shape: tuple[int, ...]) -> Floats:
    return np.full(shape, 1 / shape[-1])


def certain_rows(states: Sequence[int | None], state_count: int) -> Floats:
    """A row for each of `states`, in which that state is certain. The row of None is NaN."""
    rows = np.zeros((len(states), state_count))
    for row, state in zip(rows, states, strict=True):
        if state is None:
            row[:] = np.nan
        else:
            row[state] = 1
    return rows


def range_names(edges: Sequence[float]) -> list[str]:
    """A name for the range between each two neighbouring edges, such as "10 to 20"."""
    names = []
    for state in range(len(edges) - 1):
        low, high = sorted(edges[state : state + 2])
        if math.isinf(low) or math.isinf(high):
            names.append(f"< {high:.12g}" if math.isinf(low) else f">= {low:.12g}")
        else:
            names.append(f"{low:.12g}" if low == high else f"{low:.12g} to {high:.12g}")
    return names


def cautions_about(code: str, nodes: Iterable[FileNode]) -> list[Message]:
    """One message that names these nodes, or none if there are none."""
    names = ", ".join(node.identifier for node in nodes)
    return [Message(code, nodes=names)] if names else []


def to_network(nodes: Sequence[FileNode], note: str, cautions: Sequence[Message] = ()) -> Network:
    """The network that a file describes, with the true names from its notes."""
    shapes = table_shapes(nodes)
    notes = [dict(parse_qsl(node.note, keep_blank_values=True)) for node in nodes]
    name_of = {node.identifier: noted.get("name", node.identifier) for node, noted in zip(nodes, notes, strict=True)}
    named = []
    for node, shape, noted in zip(nodes, shapes, notes, strict=True):
        name = name_of[node.identifier]
        levels = node.levels or _noted_levels(node, noted.get("levels", ""))
        named.append(
            Node(
                name,
                states=tuple(noted.get(f"state.{state}", state) for state in node.states),
                parents=tuple(name_of[parent] for parent in node.parents),
                table=_shaped(node.table, shape),
                experience=None if node.experience is None else _shaped(node.experience, shape[:-1]),
                levels=levels if len(levels) - len(node.states) in (0, 1) else (),
                title="" if node.title == name else node.title,
                position=node.position if len(node.position) == 2 and np.isfinite(node.position).all() else (),
            )
        )
    origin = dict(parse_qsl(note))
    network = Network(named, Origin(origin.get("learned_from", ""), "simulated" in origin, tuple(cautions)))
    return _without_filler_states(network)


def _noted_levels(node: FileNode, noted: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, noted.split()))
    except ValueError:
        raise OffblockError("bayes.not_numbers", node=node.identifier) from None


def with_filler_states(network: Network) -> Network:
    """The network with at least two states in every node."""
    nodes = []
    for node, family in zip(network, network.families, strict=True):
        # For each axis, the padding before and after: one more state at the end, if that node has only one.
        *for_parents, for_itself = [(0, int(network.sizes[member] == 1)) for member in family]
        # A parent's filler state copies the rows of its real state. The node's own filler state gets the chance 0.
        table = np.pad(node.table, [*for_parents, (0, 0)], mode="edge")
        table = np.pad(table, [*[(0, 0)] * len(for_parents), for_itself])
        experience = node.experience
        if experience is not None and for_parents:
            experience = np.pad(experience, for_parents)
        states = node.states if len(node.states) > 1 else (*node.states, FILLER_STATE)
        nodes.append(replace(node, states=states, table=table, experience=experience))
    return Network(nodes, network.origin)


def _without_filler_states(network: Network) -> Network:
    # For each node, the slice of its states that leaves a filler out.
    real_states = [slice(1 if node.states[1:] == (FILLER_STATE,) else None) for node in network]
    nodes = []
    for node, family in zip(network, network.families, strict=True):
        cells = tuple(real_states[member] for member in family)
        experience = None if node.experience is None else np.asarray(node.experience[cells[:-1]])
        nodes.append(replace(node, states=node.states[cells[-1]], table=node.table[cells], experience=experience))
    return Network(nodes, network.origin)


def to_file_nodes(network: Network, rules: NamingRules) -> list[FileNode]:
    """The nodes under identifiers that `rules` allow, each after its parents and with a title and a position."""
    identifier_of = dict(zip(network.names, rules.for_nodes(network.names), strict=True))
    file_nodes = []
    for node in network:
        identifier = identifier_of[node.name]
        states = rules.for_states(node.states)
        true_names = {"name": node.name} if identifier != node.name else {}
        true_names |= {f"state.{ours}": true for ours, true in zip(states, node.states, strict=True) if ours != true}
        levels = {"levels": " ".join(map(str, node.levels))} if node.levels else {}
        file_nodes.append(
            FileNode(
                identifier,
                states,
                parents=[identifier_of[parent] for parent in node.parents],
                table=node.table,
                experience=node.experience,
                note=urlencode(true_names | levels),
                title=node.title or node.name,
                levels=node.levels,
                position=node.position,
            )
        )
    in_order = [file_nodes[index] for index in network.parents_first()]
    return [replace(node, position=node.position or _grid_position(rank)) for rank, node in enumerate(in_order)]


def origin_note(network: Network) -> str:
    origin = {"learned_from": network.origin.learned_from, "simulated": "yes" if network.origin.simulated else ""}
    return urlencode({key: value for key, value in origin.items() if value})


def _grid_position(rank: int) -> tuple[float, float]:
    row, column = divmod(rank, NODES_IN_A_ROW)
    return COLUMN_PX * (column + 0.5), ROW_PX * (row + 0.5)


def _shaped(numbers: Floats, shape: tuple[int, ...]) -> Floats:
    """Numbers of the wrong count stay as they are, for the Network to refuse."""
    return numbers.reshape(shape) if numbers.size == math.prod(shape) else numbers
