import numpy as np
import polars as pl
import pytest

from offblock import risk


@pytest.fixture(scope="session")
def past():
    return risk.simulate(seed=100)


@pytest.fixture(scope="session")
def model(past):
    return risk.fit(past, "risk_level")


@pytest.fixture(scope="session")
def small():
    """150 flights whose level follows wind, fatigue and runway, and not seats."""
    random = np.random.default_rng(1)
    wind, fatigue = random.uniform(0, 30, 150).round(1), random.integers(1, 6, 150)
    runway = random.choice(["dry", "wet", "icy"], 150)
    points = wind / 6 + fatigue + (runway == "wet") + 3 * (runway == "icy") + random.normal(0, 0.3, 150)
    levels = np.array(["low", "medium", "high"])[np.digitize(points, np.quantile(points, [1 / 3, 2 / 3]))]
    flights = [f"XA{number}" for number in range(150)]
    seats = random.integers(100, 200, 150)
    return pl.DataFrame(
        {"flight": flights, "wind": wind, "fatigue": fatigue, "runway": runway, "seats": seats, "risk": levels}
    )


@pytest.fixture(scope="session")
def small_model(small):
    return risk.fit(small, "risk")


@pytest.fixture
def calm():
    return {"flight": "XA900", "wind": 2.0, "fatigue": 1, "runway": "dry", "seats": 150}
