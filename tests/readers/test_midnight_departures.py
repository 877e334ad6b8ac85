"""00:00 is a placeholder in some logs, and a time like any other in the rest."""

from datetime import UTC, datetime

import offblock


def test_an_off_block_at_midnight_is_kept_if_the_take_off_follows_it(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(
        "date,flight,origin,destination,sobt,aobt,atot\n"
        "2024-06-01,XA1,ORD,DEN,20:43,00:00,00:13\n"
        "2024-06-01,XA3,ORD,DEN,10:00,00:00,00:00\n"
        "2024-06-01,XA5,ORD,DEN,11:00,11:02,11:15\n"
    )
    flights = offblock.read(log, timezone="UTC").flights.sort("number")
    assert flights["aobt"].to_list()[:2] == [datetime(2024, 6, 2, tzinfo=UTC), None]
