"""The made tables of the analyst's pages."""

from offblock.bayes import files, network
from offblock.bayes.formats import file_nodes, syntax
from tests.docs.tables import markdown_table


def network_limits():
    limits = {
        "MiB in a network file or a `.cas` file": files.MAX_BYTES // 2**20,
        "Statements in a file": syntax.MAX_STATEMENTS,
        "Depth of its braces": syntax.MAX_NESTING,
        "Nodes": file_nodes.MAX_NODES,
        "States of one node": file_nodes.MAX_STATES,
        "Parents of one node": network.MAX_PARENTS,
        "Numbers in all the tables, or in the working tables of one case": network.MAX_CELLS,
    }
    return markdown_table(("Limit", "At most"), [(name, f"{most:,}") for name, most in limits.items()])


TABLES = {"network-limits": network_limits}
