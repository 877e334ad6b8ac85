from datetime import timedelta

import offblock
from offblock.forecast.net.model import Net
from offblock.web.board.snapshot import Channel
from tests.live.board.helpers import serving


def test_two_views_of_an_airport_share_their_forecasts_and_show_the_same_rows(monkeypatch):
    ops = offblock.simulate(days=2, aircraft=24, seed=2, apron=False)
    channels = [Channel("ORD"), Channel("ORD", "arrivals")]
    with serving(ops, offblock.load("base"), ops.span[0] + timedelta(hours=30)) as live:
        boards, calls, predict = live.application.boards, [], Net.predict
        monkeypatch.setattr(Net, "predict", lambda *given, **named: calls.append(1) or predict(*given, **named))
        alone = [boards.of([channel])[channel].flights for channel in channels]
        calls_alone = len(calls)
        together = boards.of(channels)
    assert min(map(len, alone)) > 10
    assert [together[channel].flights for channel in channels] == alone
    assert len(calls) - calls_alone < calls_alone
