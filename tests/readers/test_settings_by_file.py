"""A settings file that gives some files settings of their own."""

import pytest

import offblock

SETTINGS = """
timezone = "UTC"

[files."b.csv"]
timezone = "Europe/Oslo"
columns.due = "sobt"
withdrawn = ["XA3 2024-06-13T07:00Z"]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.csv").write_text("flight,origin,sobt\nXA1,OSL,2024-06-13 08:00\n")
    (tmp_path / "b.csv").write_text("flight,origin,due\nXA2,OSL,2024-06-13 08:00\nXA3,OSL,2024-06-13 09:00\n")
    (tmp_path / "settings.toml").write_text(SETTINGS)
    return tmp_path


def hours(ops):
    return {number: sobt.hour for number, sobt in ops.flights.select("number", "sobt").rows()}


def test_a_file_is_read_with_its_own_settings_and_a_withdrawn_flight_is_set_aside(folder):
    ops = offblock.read(folder, settings=folder / "settings.toml")
    assert hours(ops) == {"1": 8, "2": 6}
    assert ops.set_aside.select("row", "code").rows() == [(3, "reading.withdrawn")]


def test_an_option_overrides_the_settings_of_every_file(folder):
    ops = offblock.read(folder, settings=folder / "settings.toml", timezone="Asia/Shanghai")
    assert hours(ops) == {"1": 0, "2": 0, "3": 1}
