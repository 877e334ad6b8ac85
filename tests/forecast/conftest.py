import pytest

from offblock.forecast.net import schedules


@pytest.fixture
def few_steps(monkeypatch):
    """`net` makes few steps of training, for a test that does not ask how good its forecasts are."""
    monkeypatch.setattr(schedules, "SCRATCH_STEPS", 20)
    monkeypatch.setattr(schedules, "NEW_INPUT_STEPS", 20)
