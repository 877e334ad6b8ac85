from tests.forecast.model_checks import ModelChecks


class TestNet(ModelChecks):
    name = "net"
