import numpy as np
import pytest

from offblock.ops.windows import Window, WindowQuery

NEW_YEAR_2024_MIN = 28_401_120


@pytest.mark.parametrize("asked", [40, 900])
def test_windows_that_share_their_events_equal_a_plain_count(asked):
    random = np.random.default_rng(asked)
    group, asked_group = (random.integers(-1, 5, count) for count in (600, asked))
    known, now = (NEW_YEAR_2024_MIN + random.integers(0, 2000, count) / 4 for count in (600, asked))
    known[::17] = np.nan
    delay, turn = random.integers(-20, 200, (2, 600)).astype(float)
    turn[::3] = np.nan

    delays = Window(group, known, delay, is_shared=True)
    query = WindowQuery(asked_group, now)
    for window, values in ((delays, delay), (delays.with_values(turn), turn), (Window(group, known, -delay), -delay)):
        for span_min, (count, total) in zip((30, 200), window.over(query, 30, 200), strict=True):
            is_recent = (known <= now[:, None]) & (known > now[:, None] - span_min)
            counts = is_recent & (group == asked_group[:, None]) & (group >= 0) & ~np.isnan(values)
            assert np.array_equal(count, counts.sum(1))
            assert np.array_equal(total, counts @ np.nan_to_num(values))
