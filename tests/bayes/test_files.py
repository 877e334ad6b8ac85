from dataclasses import replace

import numpy as np
import pyagrum
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offblock import bayes
from offblock.bayes import CodedCases, Network, files
from offblock.bayes.formats.file_nodes import to_file_nodes
from offblock.bayes.formats.identifiers import BIF_NAMES, GENIE_NAMES, HUGIN_NAMES, NETICA_NAMES
from offblock.core.errors import OffblockError
from tests.bayes import samples
from tests.bayes.oracle import in_pyagrum, random_network, with_random_tables

SUFFIXES = [".bif", ".dne", ".net", ".xdsl", ".bn"]
ODD_STATES = {
    "服务": ["<20", "20–30", ">=30", "[2,4)"],
    "wait time": ["1", "1.5", "table", "50%", 'a "b"; {c} // d'],
    "node": ["on time", "on_time"],
    "data": ["低", "高"],
    "lone": ["only state"],
}
ODD = with_random_tables(Network.build(ODD_STATES, {"服务": ["node", "lone", "data", "wait time"]}), seed=0)


def learned(network):
    return bayes.learn(network, CodedCases.sample(network, 50, missing=0.2), iterations=2).network


@pytest.fixture
def read(tmp_path):
    def read(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return bayes.read_network(tmp_path / name)

    return read


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_names_tables_counts_and_origin_survive_a_round_trip(tmp_path, suffix):
    network = learned(ODD).described("六月.csv", simulated=True)
    bayes.write_network(network, tmp_path / f"net{suffix}")
    again = bayes.read_network(tmp_path / f"net{suffix}")
    assert again.origin == network.origin
    for node in network:
        assert (again[node.name].states, again[node.name].parents) == (node.states, node.parents)
        assert again[node.name].table.tolist() == node.table.tolist()
        assert again[node.name].experience.tolist() == node.experience.tolist()


@given(st.lists(st.text(max_size=40), min_size=2, max_size=4, unique=True), st.sampled_from(list(files.TEXT_FORMATS)))
def test_any_name_survives_a_round_trip(names, suffix):
    network = Network.build(dict.fromkeys(names, names), {names[0]: names[1:]})
    file_format = files.TEXT_FORMATS[suffix]
    again = file_format.read("\n".join(file_format.write(network)))
    assert {node.name: (node.states, node.parents) for node in again} == {
        n.name: (n.states, n.parents) for n in network
    }


def test_a_stand_in_name_does_not_depend_on_the_order_of_the_nodes():
    names = ["服务", "密度", "a b", "a-b", "a_b"]
    assert NETICA_NAMES.for_nodes(names) == NETICA_NAMES.for_nodes(names[::-1])[::-1]
    assert len(set(NETICA_NAMES.for_nodes(names))) == len(names)


def large_network(parents):
    """One table has 20,000 cells, and a count for each of its 10,000 rows."""
    sizes = [10_000 if parents == 1 else 10] * parents
    states = {f"p{index}": [f"{state}+" for state in range(size)] for index, size in enumerate(sizes)}
    network = with_random_tables(Network.build({**states, "late": ["no", "yes"]}, {"late": list(states)}), seed=1)
    return Network(replace(node, experience=np.full(node.table.shape[:-1], 1 / 3)) for node in network)


NEARLY_CERTAIN = Network.build({"a": ["x", "y"], "b": ["x", "y"]}, {"b": ["a"]}, {"b": [[1, 1e-300], [1e-9, 1]]})
ONE_PARENT_EACH = Network.build({name: ODD_STATES[name] for name in ("node", "data")}, {"data": ["node"]})


@pytest.mark.parametrize(
    ("suffix", "make"),
    [
        *((suffix, lambda: learned(ODD).described("a; b", simulated=True)) for suffix in (".bif", ".net")),
        *((suffix, lambda: large_network(4)) for suffix in (".bif", ".net")),
        *((suffix, lambda: NEARLY_CERTAIN) for suffix in (".bif", ".net", ".xdsl")),
        # pyAgrum orders the rows of an XDSL table otherwise than GeNIe, once a node has two parents.
        (".xdsl", lambda: learned(with_random_tables(ONE_PARENT_EACH, seed=2))),
    ],
)
def test_pyagrum_opens_what_we_write_and_gives_the_same_posteriors(tmp_path, suffix, make):
    network, path = make(), tmp_path / f"net{suffix}"
    bayes.write_network(network, path)
    theirs = pyagrum.loadBN(str(path))
    written = to_file_nodes(network, {".bif": BIF_NAMES, ".net": HUGIN_NAMES, ".xdsl": GENIE_NAMES}[suffix])
    *others, last = (network.nodes[index] for index in network.parents_first())
    for node, file_node in zip(others, written, strict=False):
        chances = pyagrum.getPosterior(theirs, target=file_node.identifier, evs={written[-1].identifier: 0}).toarray()
        assert chances[: len(node.states)] == pytest.approx(
            list(bayes.posterior(network, node.name, {last.name: last.states[0]}).values()), abs=1e-6
        )
    assert np.array_equal(bayes.read_network(path)[last.name].experience, last.experience)


@pytest.mark.parametrize("suffix", [".bif", ".net"])
def test_we_read_what_pyagrum_writes(tmp_path, suffix):
    network, path = random_network(2), tmp_path / f"net{suffix}"
    pyagrum.saveBN(in_pyagrum(network), str(path))
    expected = bayes.posterior(network, "n1", {"n6": "a"})
    assert bayes.posterior(bayes.read_network(path), "n1", {"n6": "a"}) == pytest.approx(expected)


def test_xdsl_rows_come_in_genies_order_with_the_last_parent_fastest(read, tmp_path):
    with pytest.warns(UserWarning, match="utility nodes are left out: cost"):
        network = read("net.xdsl", samples.GENIE)
    assert network["late"].table[:, :, 1].tolist() == [[0, 0.1], [0.2, 0.3]]
    assert network["hold"].table.tolist() == [[1, 0], [0, 1]]
    pyagrum.saveBN(in_pyagrum(network), str(tmp_path / "net.xdsl"))
    with pytest.raises(OffblockError, match="Save it as BIF"):
        bayes.read_network(tmp_path / "net.xdsl")


@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_bif_takes_default_rows_whole_tables_and_quoted_names(read, line_end, encoding):
    network = read("net.BIF", samples.BIF.replace("\n", line_end), encoding)
    assert network["rain"].states == ("dry day", "wet day")
    assert network["late"].table.tolist() == [[0.9, 0.1], [0.4, 0.6]]
    assert network["hold"].table[:, :, 0].tolist() == [[1, 0.9], [0.8, 0.7]]


def test_netica_takes_ranges_functions_and_tables_with_gaps(read):
    with pytest.warns(UserWarning, match="decision|utility|no probabilities"):
        network = read("net.dne", samples.NETICA, "cp1252")
    assert network.names == ("Wind", "Runway", "Deice", "Late", "Band", "Crew")
    assert network["Wind"].states == ("0 to 10", "10 to 25", ">= 25")
    assert network["Wind"].title == 'Wind at 10 m, in "knots"'
    assert network["Runway"].states == ("Dry, clean", "1")
    assert network["Runway"].table.tolist() == [[1, 0], [0.6, 0.4], [0.5, 0.5]]
    assert network["Late"].table[:, :, 1].tolist() == [[0.1, 0.2], [0.7, 0.4]]
    assert network["Late"].experience.tolist() == [[5, 5], [5, 5]]
    assert network["Band"].table.tolist() == [[1, 0], [0, 1]]
    assert [caution.parameters["nodes"] for caution in network.origin.cautions] == ["Deice", "Cost", "Runway, Crew"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("separator", ["\t", "  ", ", ", ";", " \t"])
def test_a_netica_case_may_give_a_measured_number_for_a_range(read, tmp_path, separator):
    bayes.write_network(read("net.dne", samples.NETICA), tmp_path / "again.dne")
    network = bayes.read_network(tmp_path / "again.dne")
    assert (network["Wind"].title, network["Wind"].position) == ("Wind at 10 m, in 'knots'", (90, 48))
    (tmp_path / "cases.txt").write_text(samples.NETICA_CASES.replace("\t", separator))
    cases = files.read_cases(network, tmp_path / "cases.txt").coded
    assert cases.weights.tolist() == [1.125, 2, 1]
    assert cases.table(network).select("Wind", "Late").rows() == [
        ("0 to 10", "no"),
        ("10 to 25", None),
        (">= 25", "yes"),
    ]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_ranges_survive_every_format_so_that_measured_numbers_can_still_be_read(read, tmp_path, suffix):
    bayes.write_network(read("net.dne", samples.NETICA), tmp_path / f"again{suffix}")
    network = bayes.read_network(tmp_path / f"again{suffix}")
    assert [network[name].levels for name in ("Wind", "Runway", "Late")] == [(0, 10, 25, np.inf), (0, 1), ()]


def test_hugin_takes_a_class_intervals_and_unscaled_rows(read):
    network = read("net.net", samples.HUGIN)
    assert network["wind"].states == ("0 to 10", ">= 10")
    assert network["wind"].table.tolist() == [0.75, 0.25]
    assert network["late"].states == ("on time", "50% late")
    assert network["late"].experience.tolist() == [20, 0]
    assert bayes.posterior(network, "late", {"wind": "12"})["50% late"] == pytest.approx(0.6)


def many(count, template):
    return "".join(template.format(number) for number in range(count))


VARIABLES = "".join(f"variable {name} {{\n type discrete [ 2 ] {{ x, y }};\n}}\n" for name in "ab")
ROOT = "probability ( a ) {\n table 0.5, 0.5;\n}\n"
WIDE = many(26, "node p{} {{ numstates = 2; }};") + "node c { numstates = 2; parents = (" + many(26, "p{},") + "); };"
FAULTS = [
    ("cut.bif", VARIABLES + ROOT, "'b' has no whole table"),
    ("gap.bif", VARIABLES + ROOT + "probability ( b | a ) {\n (x) 1, 0;\n}\n", "row 2 of its table"),
    ("state.bif", VARIABLES + ROOT + "probability ( b | a ) {\n (z) 1, 0;\n}\n", r"Line 11: cannot read '\(z\)"),
    ("short.bif", VARIABLES + ROOT + "probability ( b | a ) { default 0.5; }", "Line 10: cannot read"),
    ("twice.bif", VARIABLES + ROOT + ROOT, "Line 10: node 'a' has a table already"),
    ("empty.bif", "", "no nodes"),
    ("deep.bif", "{" * 100_000, "braces 32 deep"),
    ("hugin.bif", samples.HUGIN, "Line 1: cannot read"),
    ("cut.dne", samples.NETICA[:-4], "never ends"),
    ("quote.dne", 'bnet a { title = "' + '\\"' * 100_000, "never ends"),
    ("equation.dne", 'bnet a { node n { states = (x, y); equation = "n() = x"; }; };', "equation, but no table"),
    ("real.dne", "bnet a { node n { discrete = FALSE; }; };", "has no ranges"),
    ("states.dne", "bnet a { node n { numstates = 999999999; }; };", "10,000 states"),
    ("wide.dne", f"bnet a {{ {WIDE} }};", "too large for memory"),
    ("gauss.net", "continuous node n { }", "'n' is of type continuous"),
    ("brace.net", "net { } }", "closes nothing"),
    ("cut.xdsl", "<smile", "cannot be read as XML"),
    ("entity.xdsl", '<!DOCTYPE s [<!ENTITY a "b">]><smile>&a;</smile>', "cannot be read as XML"),
    ("noisy.xdsl", '<smile id="n"><nodes><noisymax id="a"/></nodes></smile>', "'a' is of type noisymax"),
    ("net.neta", "", "binary format"),
    ("net.txt", "", "picks no network format"),
]


@pytest.mark.parametrize(("name", "text", "message"), FAULTS, ids=[name for name, _, _ in FAULTS])
def test_a_faulty_file_is_refused_by_name(read, name, text, message):
    with pytest.raises(OffblockError, match=f"{name}.*{message}"):
        read(name, text)
