"""Networks to test on, and the same networks in pyAgrum."""

import numpy as np

from offblock.bayes import Network

PAPER_STATES = {
    "aircraft": list("ABCDE"),
    "preceding": ["<2", "2-4", "4-6", "6-8", "8-10", "10-12", ">12"],
    "equipment": ["stairs", "water", "lavatory", "cleaning", "catering", "fuel", "belt loader", "bus", "cart"],
    "passengers": ["on time", "late"],
    "density": ["低", "中", "高", "很高"],
    "service": ["<20", *(f"{start}-{start + 10}" for start in range(20, 90, 10)), ">90"],
}


def with_random_tables(network, seed):
    random = np.random.default_rng(seed)
    tables = {node.name: random.dirichlet([2] * len(node.states), node.table.shape[:-1]) for node in network}
    return Network.build({n.name: n.states for n in network}, {n.name: n.parents for n in network}, tables)


def paper_network(seed=0):
    return with_random_tables(Network.build(PAPER_STATES, {"service": list(PAPER_STATES)[:-1]}), seed)


def random_network(seed, size=7):
    random = np.random.default_rng(seed)
    states = {f"n{place}": list("abc")[: random.integers(2, 4)] for place in range(size)}
    parents = {name: random.permutation(list(states)[:place])[:2].tolist() for place, name in enumerate(states)}
    return with_random_tables(Network.build(dict(reversed(states.items())), parents), seed)


def in_pyagrum(network):
    """Handed over in memory, since pyAgrum's readers round to single precision."""
    import pyagrum

    theirs = pyagrum.BayesNet()
    for node in network:
        theirs.add(pyagrum.LabelizedVariable(node.name, "", list(node.states)))
    for node in network:
        for parent in reversed(node.parents):
            theirs.addArc(parent, node.name)
        theirs.cpt(node.name).fillWith(node.table.ravel().tolist())
    return theirs
