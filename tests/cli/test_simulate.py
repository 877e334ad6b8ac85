import pytest
from polars.testing import assert_frame_equal

from offblock.readers import read
from offblock.simulation import simulate

SMALL = ["--days", 3, "--aircraft", 10]


@pytest.mark.parametrize("form", [[], ["--csv"]])
def test_the_tables_read_back_as_the_simulation_and_replace_an_earlier_one(run, tmp_path, form):
    run("simulate", "--out", tmp_path, *SMALL, *form)
    assert "simulated flights" in run("simulate", "--out", tmp_path, *SMALL, *form, "--seed", 4).out
    written, simulated = read(tmp_path), simulate(days=3, aircraft=10, seed=4)
    for table in ("flights", "updates", "tasks", "weather", "aircraft", "set_aside"):
        assert_frame_equal(getattr(written, table), getattr(simulated, table))


@pytest.mark.parametrize("name", ["flights.csv", "weather.csv", "flights.parquet"])
def test_a_users_own_table_is_never_replaced(run, tmp_path, name):
    (own := tmp_path / name).write_text("carrier,number\nXX,1\n")
    assert "Choose another folder" in run("simulate", "--out", tmp_path, *SMALL, "--csv", status=1).err
    assert [path.read_text() for path in tmp_path.iterdir()] == [own.read_text()] == ["carrier,number\nXX,1\n"]
