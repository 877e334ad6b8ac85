from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from offblock import risk
from offblock.core.errors import OffblockError
from offblock.jobs.request import Result
from offblock.risk.methods.rivals import RIVALS

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def dated(small):
    days = [date(2024, 1, 1) + timedelta(day) for day in range(150)]
    return small.with_columns(day=pl.Series(days).dt.strftime("%d/%m/%Y")).rename({"wind": HOSTILE})


@pytest.fixture(scope="module")
def by_date(dated):
    return risk.compare(dated, "risk", cut="2024-04-10", date="day", groups={HOSTILE: "weather"})


@pytest.mark.parametrize("name", RIVALS)
def test_each_rival_learns_a_plain_rule(name):
    columns = np.random.default_rng(0).normal(size=(300, 2))
    levels = np.digitize(columns.sum(1), [-0.8, 0.8])
    assert (RIVALS[name](columns[:200], levels[:200], columns[200:]) == levels[200:]).mean() > 0.8


def test_a_split_by_date_scores_what_a_fit_on_the_earlier_flights_would(dated, by_date):
    later = dated.tail(50)
    scores = risk.fit(dated.head(100), "risk").score(later)
    called, actual = (each["risk"].replace_strict(["low", "medium", "high"], [1, 2, 3]) for each in (scores, later))
    default = by_date.scores.row(0, named=True)
    assert default["accuracy"] == pytest.approx((called == actual).mean())
    assert default["relative_error"] == pytest.approx(((called - actual).abs() / actual).mean())
    assert by_date.safety["review_share"] == pytest.approx(scores["review"].mean())
    assert by_date.safety["high_called_low_interval"] == pytest.approx([0, 1 - 0.025 ** (1 / (actual == 3).sum())])


def test_with_shuffled_labels_every_method_is_at_chance(past):
    # So many factors on so few flights would look far better than chance if any were chosen outside the fold.
    result = risk.compare(past.head(120).with_columns(pl.col("risk_level").shuffle(1)), "risk_level", folds=2)
    assert len(result.scores) == 13
    assert result.confusion.sum() == 120
    assert result.scores["accuracy"].mean() == pytest.approx(1 / 3, abs=0.07)
    assert result.scores["accuracy"].max() < 0.46
    assert result.summary()["baseline_accuracy"] == pytest.approx(1 / 3, abs=0.07)
    assert "did not clearly beat always giving the commonest level" in result._repr_html_()


def test_the_command_opens_with_the_answer_and_shows_its_table_in_the_readers_language(by_date, run, monkeypatch):
    monkeypatch.setattr("offblock.jobs.risk.RiskCompareRequest.work", lambda _: Result(by_date))
    shown = run("risk", "compare", "log.csv", "--label", "risk", "--lang", "zh").out
    assert f"{by_date.accuracy():.1%}" in shown.splitlines()[0]
    assert not any(words in shown for words in ("accuracy", "plain forest", "commonest level"))


def test_a_cut_outside_the_table_is_refused(dated):
    with pytest.raises(OffblockError, match="one side"):
        risk.compare(dated, "risk", cut="2030-01-01", date="day")


def test_the_page_says_what_it_is_about_keeps_names_as_text_and_fits_paper_and_phone(by_date, check_page):
    page = by_date.page()
    assert len(page.content.figures) == 6
    shown = check_page(page)
    assert "always giving the commonest level is right on" in shown[:250]
    assert all(words in shown for words in (HOSTILE, "2024-01-01 to 2024-05-29", "no approved safety system"))
