from shared.gateway.operator_client import OperatorGateway
from shared.gateway.people import ROLES, NewOperator, Person
from shared.settings import load_settings
from tests.integration.gateway.rig import bearer


def test_every_route_refuses_a_stranger_and_each_role_that_may_not_use_it(rig):
    rig.start()
    admin, routes = OperatorGateway(load_settings()), rig.server.services.endpoints
    tokens = {role: admin.add_operator(NewOperator(name=f"a.{role}", role=role)) for role in ROLES}
    refused, expected = set(), set()

    for route in routes:
        url = f"{rig.url}/api/v1/{route.path.replace('{', '').replace('}', '')}"
        assert rig.http.request(route.method, url).status_code == 401, route.path
        for role, token in tokens.items():
            if rig.http.request(route.method, url, headers=bearer(token)).status_code == 403:
                refused.add((route.method, route.path, role))
            if "operator" not in route.roles or not Person(name="a", role=role).may(route.needs):
                expected.add((route.method, route.path, role))

    assert refused == expected
    posts = {route.path for route in routes if route.method == "POST"}
    open_to_a_viewer = posts - {path for method, path, role in refused if (method, role) == ("POST", "viewer")}
    assert open_to_a_viewer == {"sessions/end", "decisions"}  # The second checks the act that its body names.
