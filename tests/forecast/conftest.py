import pytest

from tests.forecast.model_checks import shorten_training


@pytest.fixture
def few_steps(monkeypatch):
    shorten_training(monkeypatch)
