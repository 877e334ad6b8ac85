from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from offblock.ops.instants import minute_of, time_of
from offblock.ops.local_time import Zones

CLOCK_CHANGES = {
    "America/Chicago": datetime(2024, 3, 10, 8, tzinfo=UTC),
    "Europe/London": datetime(2024, 10, 27, 1, tzinfo=UTC),
    "Australia/Lord_Howe": datetime(2024, 10, 5, 15, 30, tzinfo=UTC),
}


@pytest.mark.parametrize("zone", CLOCK_CHANGES)
@pytest.mark.parametrize(("first_min", "last_min"), [(-3000, 5), (-5, 3000), (-600, 600), (3000, 9000)])
def test_many_times_near_a_clock_change_agree_with_the_standard_library(zone, first_min, last_min):
    utc = minute_of(CLOCK_CHANGES[zone]) + np.linspace(first_min, last_min, 1000).round()
    wall = np.array([minute_of(time_of(each).astimezone(ZoneInfo(zone)).replace(tzinfo=UTC)) for each in utc])
    zones = Zones.one(zone, len(utc))
    assert zones.wall(utc).tolist() == wall.tolist()
    assert zones.utc(wall, near=utc).tolist() == utc.tolist()
