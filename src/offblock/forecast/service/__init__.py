"""Service time, from in-block to off-block, by Bayesian network."""

from offblock.forecast.service.trial import Trial, analyse

__all__ = ["Trial", "analyse"]
