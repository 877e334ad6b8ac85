"""Why flights are late: a Bayesian network of causes, learned from flights or filled in from statistics."""

from offblock.causes.changes import Change
from offblock.causes.study import Study, analyse

__all__ = ["Change", "Study", "analyse"]
