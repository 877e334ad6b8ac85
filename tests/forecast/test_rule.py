from tests.forecast.model_checks import ModelChecks


class TestRule(ModelChecks):
    name = "rule"
