"""The gateway gets SIGKILL at each step of a request, on a real domain controller."""

import pytest

from tests.integration.requests.world import new_name, running_world, story

# Setting up a domain and a fleet has deadlines of its own.
pytestmark = pytest.mark.timeout(180, func_only=True)
# The events that come in this order; the gateway dies at the last of them.
STEPS_OF_A_GRANT = {
    "as it looks the person up": ["search"],
    "after the probe": ["asked"],
    "before the mail is taken": ["mail"],
    "after the mail is taken": ["mailed"],
    "after the decision": ["decided"],
    "before the clearance is asked for": ["ticket"],
    "before the clearance arrives": ["clearance"],
    "after the clearance": ["cleared"],
    "before the write": ["write"],
    "after the write": ["written"],
    "during the proof": ["written", "search", "search"],
    "after the proof": ["proved"],
}
STEPS_OF_A_PASSWORD = {
    "before the write": ["write"],
    "after the write": ["written"],
    "before the secret's mail is taken": ["written", "mail"],
    "after the secret's mail is taken": ["written", "mailed"],
}


@pytest.fixture(scope="module")
def world(company_in_samba, tmp_path_factory):
    with running_world(tmp_path_factory.mktemp("crashes"), company_in_samba) as world:
        yield world


def kill_at(world, events):
    """Gives the events that are still to come."""
    to_come = list(events)

    def goes_on(event):
        if to_come[:1] == [event]:
            del to_come[0]
            if not to_come:
                world.rig.kill("gateway")
                return False
        return True

    def accepts(letter):
        if not goes_on("mail"):
            return False
        goes_on("mailed")  # The server keeps the letter, and its sender never hears so.
        return True

    world.directory_tap.on = world.gateway_tap.on = goes_on
    world.mail.accepts = accepts
    return to_come


def survives(world, events, request):
    to_come = kill_at(world, events)
    requests = world.file(request)

    world.play(requests)

    assert to_come == []
    assert world.mistakes(requests) == []
    # A mail whose fate the gateway never learned is sent once more, and no other is.
    expected = len(request.asks) + bool(request.password)
    assert len(world.mail.about(requests[0][1].number)) <= expected + 1


@pytest.mark.parametrize("step", STEPS_OF_A_GRANT)
def test_access_is_granted_once_wherever_the_gateway_dies(world, step):
    _, account = world.hire()
    request = story(account, "VPN", "Solicito acceso a la VPN.", asks=["emilio.casas"], gains=[f"{account} in VPN"])

    survives(world, STEPS_OF_A_GRANT[step], request)

    assert sum(write.succeeded for write in world.writes) == 1


@pytest.mark.parametrize("step", STEPS_OF_A_PASSWORD)
def test_the_password_that_is_shown_opens_the_account_wherever_the_gateway_dies(world, step):
    _, account = world.hire("jorge.medina")
    outcome = {"gains": [f"{account} must change"], "password": {"of": account, "to": "jorge.medina"}}
    request = story(account, "Contraseña", "Olvidé mi contraseña de Windows.", asks=["jorge.medina"], **outcome)

    survives(world, STEPS_OF_A_PASSWORD[step], request)


def test_a_joiner_is_finished_when_the_gateway_dies_after_its_first_write(world):
    name, account = new_name()
    given, surname = name.split()
    outcome = {
        "gains": [f"{account} exists", f"{account} must change"],
        "password": {"of": account, "to": "diego.ferrer"},
    }
    form = f"Nombre: {given}\nApellido: {surname}\nJefe: diego.ferrer"

    survives(world, ["written"], story("diego.ferrer", "Alta de usuario", form, asks=["marina.cruz"], **outcome))
