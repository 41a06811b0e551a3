from tests.integration.gateway.conftest import alerts, rig  # noqa: F401
