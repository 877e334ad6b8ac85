from itertools import count

from offblock.core import progress


def test_a_bar_appears_once_the_work_is_long_and_no_item_is_lost(monkeypatch, capsys):
    assert list(progress.track(range(20), "Quick")) == list(range(20))
    assert not capsys.readouterr().err

    monkeypatch.setattr(progress.time, "monotonic", count().__next__)
    assert list(progress.track(range(20), "Slow")) == list(range(20))
    shown = capsys.readouterr().err
    assert "Slow" in shown
    assert "5/20" in shown
