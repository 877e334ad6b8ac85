import airportsdata
import pytest

from offblock.core.errors import OffblockError
from offblock.ops.airports import CLOSED, iata, position_of, zone_of


def test_airports_agree_with_the_librarys_own_loader():
    for code, airport in list(airportsdata.load("IATA").items())[::40]:
        assert (zone_of(code), position_of(code)) == (airport["tz"], (airport["lat"], airport["lon"]))
        assert iata(airport["icao"].lower()) == code


def test_closed_airports_have_zones_and_unknown_ones_keep_their_codes():
    assert all(zone_of(line[:3]) for line in CLOSED.decode().splitlines()[1:])
    assert (iata(" qqq"), zone_of("QQQ"), position_of("QQQ")) == ("QQQ", None, None)


def test_a_bad_table_of_further_airports_is_named(tmp_path, monkeypatch):
    (tmp_path / "more.csv").write_text("iata,icao,tz,lat,lon\nQQQ,,Nowhere,,")
    monkeypatch.setenv("OFFBLOCK_AIRPORTS", str(tmp_path / "more.csv"))
    with pytest.raises(OffblockError, match=r"more.csv, named by OFFBLOCK_AIRPORTS"):
        zone_of("ORD")
