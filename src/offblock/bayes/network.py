"""A discrete Bayesian network: its nodes, their tables, and the counts behind each row."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import ArrayLike

from offblock.core.arrays import Floats
from offblock.core.cells import with_point
from offblock.core.errors import OffblockError
from offblock.core.modelfile import State

MOST_CELLS = 2**26
"""The most numbers that a table, or the working tables of one case, may hold: 512 MiB."""

MOST_PARENTS = 26
ROUNDING = 0.02
"""How far from 1 a row of printed probabilities may sum."""


def spelling(text: str) -> str | float:
    """What a name comes to when letter case, width and spacing, or the way a number is written, are set aside."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())
    try:
        number = float(with_point(text))
    except ValueError:
        return text
    return number if math.isfinite(number) else text


def find(text: str, names: Sequence[str]) -> int | None:
    """Where `text` is among `names`: exactly, or else as the only one of its spelling."""
    if text in names:
        return names.index(text)
    wanted = spelling(text)
    alike = [place for place, name in enumerate(names) if spelling(name) == wanted]
    return alike[0] if len(alike) == 1 else None


def check_size(name: str, shape: Sequence[int]) -> None:
    if math.prod(shape) > MOST_CELLS or len(shape) > MOST_PARENTS + 1:
        raise OffblockError(
            f"Node {name!r}: its table of {math.prod(shape):,} cells and {len(shape) - 1} parents is too large for "
            f"memory (the limits are {MOST_CELLS:,} and {MOST_PARENTS}).\nGive it fewer parents, or fewer states."
        )


@dataclass(frozen=True, eq=False)
class Node:
    """`table` has an axis for each parent and then one for the node's own states.

    `experience` holds the count behind each row of the table, once the node has learned from cases.
    """

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    table: Floats
    experience: Floats | None = None

    def state(self, text: str) -> int:
        place = find(text, self.states)
        if place is None:
            raise OffblockError(f"{self.name} has no state {text!r}.\nUse one of {', '.join(self.states)}.")
        return place


class Network:
    """Nodes in the order given. Each row of each table is scaled to sum to exactly 1."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        given = list(nodes)
        self.names = tuple(node.name for node in given)
        _check_graph(given)
        self.sizes = tuple(len(node.states) for node in given)
        places = {name: place for place, name in enumerate(self.names)}
        self.families = tuple(tuple(places[name] for name in (*node.parents, node.name)) for node in given)
        """For each node, the places of its parents and then its own."""
        self.nodes = tuple(
            _checked(node, tuple(self.sizes[member] for member in family))
            for node, family in zip(given, self.families, strict=True)
        )

    @classmethod
    def build(
        cls,
        states: Mapping[str, Sequence[str]],
        parents: Mapping[str, Sequence[str]],
        tables: Mapping[str, ArrayLike] | None = None,
    ) -> "Network":
        """A network from its structure. A table may be one row for all; a node with none is uniform."""
        nodes = []
        for name, own in states.items():
            above = tuple(parents.get(name, ()))
            shape = (*(len(states.get(parent, "?")) for parent in above), len(own))
            check_size(name, shape)
            table = np.asarray((tables or {}).get(name, np.ones(len(own)) / max(len(own), 1)), float)
            if table.size == math.prod(shape):
                table = table.reshape(shape)
            elif table.shape == shape[-1:]:
                table = np.broadcast_to(table, shape)
            nodes.append(Node(name, tuple(own), above, table))
        return cls(nodes)

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> Node:
        return self.nodes[self.place(name)]

    def __repr__(self) -> str:
        return f"<Network: {', '.join(self.names)}>"

    def place(self, name: str) -> int:
        place = find(name, self.names)
        if place is None:
            raise OffblockError(f"The network has no node {name!r}.\nUse one of {', '.join(self.names)}.")
        return place

    def ancestry(self, places: Iterable[int]) -> list[int]:
        """These nodes and all above them. No other node bears on a query about them."""
        found, waiting = set(), list(places)
        while waiting:
            if (place := waiting.pop()) not in found:
                found.add(place)
                waiting.extend(self.families[place])
        return sorted(found)

    def parents_first(self) -> list[int]:
        return list(TopologicalSorter({family[-1]: family[:-1] for family in self.families}).static_order())

    def state(self) -> State:
        return {"nodes": [vars(node) for node in self]}

    @classmethod
    def restore(cls, state: State) -> "Network":
        return cls(
            Node(node["name"], tuple(node["states"]), tuple(node["parents"]), node["table"], node["experience"])
            for node in state["nodes"]
        )


def _check_graph(nodes: list[Node]) -> None:
    names = {node.name for node in nodes}
    if not nodes or len(names) < len(nodes):
        raise OffblockError("The network has no nodes, or two of one name.\nGive each node a name of its own.")
    for node in nodes:
        if not node.states or len(set(node.states)) < len(node.states):
            raise OffblockError(f"Node {node.name!r} has no states, or one twice.\nGive each state a name of its own.")
        for parent in node.parents:
            if parent not in names or node.parents.count(parent) > 1:
                raise OffblockError(
                    f"Node {node.name!r}: its parent {parent!r} is no node, or is listed twice.\nCorrect its parents."
                )
    try:
        TopologicalSorter({node.name: node.parents for node in nodes}).prepare()
    except CycleError as error:
        raise OffblockError(f"The arcs form a loop: {' → '.join(error.args[1])}.\nRemove one of them.") from None


def _checked(node: Node, shape: tuple[int, ...]) -> Node:
    check_size(node.name, shape)
    if node.table.shape != shape:
        raise OffblockError(
            f"Node {node.name!r}: its table has {node.table.size:,} numbers.\n"
            f"Give {math.prod(shape[:-1]):,} rows of {shape[-1]}: a row for each combination of its parents' states."
        )
    sums = node.table.sum(-1, keepdims=True)
    proper = (np.abs(sums[..., 0] - 1) <= ROUNDING) & (node.table >= 0).all(-1)
    if not proper.all():
        raise OffblockError(
            f"Node {node.name!r}: row {np.argmin(proper) + 1} of its table is missing or is not a distribution.\n"
            "Give probabilities that sum to 1."
        )
    counts = node.experience
    if counts is not None and (counts.shape != shape[:-1] or not (np.isfinite(counts) & (counts >= 0)).all()):
        raise OffblockError(f"Node {node.name!r}: its counts do not fit its table.\nLearn the network again.")
    # Rows that are already as near to 1 as floats allow stay bit for bit, so a saved network answers the same.
    return replace(node, table=node.table / np.where(np.abs(sums - 1) > 1e-14, sums, 1))
