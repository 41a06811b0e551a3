"""What the gateway cannot enforce as written is denied, and listed with its line."""

import pytest

from gateway.agents import binding
from gateway.agents.source.parser import parse_agents
from gateway.policy.rules import INFERENCE, Act, Limits, Rate
from gateway.tools.registry import parse_manifest


def command(name, program="ctl", **about):
    return parse_manifest({"tool": {"name": name, "binary": program, **about}, "command": {"exec": [program]}})


TOOLS = {
    "look": command("look", read_only=True),
    "restart": command("restart", "sh", allow_interpreter=True),
    "fetch": parse_manifest({"tool": {"name": "fetch", "read_only": True}, "http": {"url": "https://inside.lan/"}}),
}
EVERYTHING = 'policy all { allow: ["look", "restart", "fetch"] }'


@pytest.fixture(autouse=True)
def working_sandbox(monkeypatch):
    monkeypatch.setattr(binding, "sandbox_problem", lambda: "")


def agent_with(text, parameters="body: JSON"):
    [agent], _ = parse_agents("a", f"agent a({parameters}) {{\n{EVERYTHING}\n{text}\n}}")
    return binding.bind(agent, TOOLS)


def usable(agent, body=None, *, approved=False):
    facts = agent.parameters(body) | {"body": body, "context": {"has_human_approval": approved}}
    return " ".join(name for name in TOOLS if not agent.denial_reason(Act("tool", name), facts))


@pytest.mark.parametrize(
    ("text", "left", "listed"),
    [
        ('policy p { allow: "look" if body.n + 1 > 2 }', "", "allows nothing"),
        ('policy p { allow: "look" if user.role == "admin"\nallow: "fetch" }', "fetch", "cannot enforce user"),
        ('policy p { allow: "look" if context.user == "x" }', "", "cannot enforce context.user"),
        ('policy p { allow: look("disk") }', "", "is no target"),
        ('policy p { deny: "restart" if body.tags[0] == "a" }', "look fetch", "always denies"),
        ('policy p { deny: "restart" if body.user.matches("a") }', "look fetch", "cannot enforce matches"),
        (f'policy p {{ deny: "restart" if {"!" * 31}true }}', "look fetch", "nest 24 deep"),
        ("policy p { deny: invoke_tool(tool) if tool.risky }", "", "denies every tool"),
        ("policy p { deny: erase(any) }", "look fetch", "no manifest in tools/ is named erase"),
        ('policy p { deny: "fetchh" }', "look", "no manifest in tools/ is named fetchh"),
        ("policy p { require: { virus_scan: true, deduplication: true } }", "", "cannot check virus_scan,"),
        ('policy p { require: { rate_limiting: "often" } }', "", "cannot check rate_limiting"),
        ("policy p { require: clearance }", "", "cannot check clearance"),
        ('policy p { limit: "look" }', "", "no kind of rule"),
        ('with requires = ["clearance"] {}', "", "every tool is denied"),
        ('with context = load(x), sandbox = "Tier2" {}', "fetch", "no sandbox tier2"),
        ('with context = {} sandbox = "firecracker" {}', "fetch", "no sandbox firecracker"),
        ('with { sandbox = "gvisor" }', "fetch", "no sandbox gvisor"),
        ('with privacy = "high" {}', "look restart fetch", "only text"),
        ("policy p { audit: { retention_days: 9 } }", "look restart fetch", "not applied"),
    ],
    ids=lambda value: value[:50],
)
def test_what_cannot_be_enforced_is_denied_and_listed(text, left, listed):
    agent = agent_with(text)

    assert usable(agent, {"n": 5, "tags": ["b"], "user": "b"}) == left
    assert [(gap.line, listed in gap.what) for gap in agent.gaps] == [(3, True)]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('policy p { deny: "network_access" }', ""),
        ('with sandbox = "Tier1", network_policy = "deny_all" {}', "look restart"),
        ('policy p { deny: ["execute_code"] }', "look fetch"),
        ('policy p { deny: "file_access" }', "fetch"),
        ("policy p { allow: look(service) if true }", "look"),
        ("policy p { require: body.n <= 1_000 }", "look restart fetch"),
        ("policy p { require: body.n > 5 }", ""),
    ],
)
def test_kinds_of_action_and_conditions_are_enforced_on_the_projects_tools(text, left):
    agent = agent_with(text)

    assert (usable(agent, {"n": 5}), agent.gaps) == (left, ())


def test_a_required_approval_is_needed_for_every_call():
    agent = agent_with("policy p { require: approval }")

    assert (usable(agent), usable(agent, approved=True)) == ("", "look restart fetch")


def test_an_unmet_requirement_keeps_the_model_from_a_policy_that_allows_it():
    assert agent_with('policy p { allow: "use_llm" require: { pii_detection: true } }').denial_reason(INFERENCE, {})


def test_without_a_working_sandbox_no_program_runs(monkeypatch):
    monkeypatch.setattr(binding, "sandbox_problem", lambda: "bubblewrap does not work here")
    agent = agent_with('with sandbox = "tier1" {}')

    assert (usable(agent), "bubblewrap does not work here" in agent.gaps[0].what) == ("fetch", True)


def test_parameters_stand_for_the_fields_of_the_body():
    agent = agent_with('policy p { allow: "look" if text.length < 4 && "a" in tasks }', "text: String, tasks: List<X>")

    assert [usable(agent, {"text": text, "tasks": ["a"]}) for text in ("abc", "abcd")] == ["look", ""]


def test_limits_are_read_and_the_lower_of_two_holds():
    agent = agent_with(
        """policy p { require: { rate_limiting: "9/hour/user", max_data_size: "2KB", total_timeout: "60000ms",
            timeout_per_request: "3s", signature_verification: true } }
        with timeout = 20000, max_memory_mb = 256, max_cpu_cores = 0.5 {}"""
    )

    assert agent.limits == Limits(20, 3, 256, 0.5, 2000, (Rate(9, 3600),), needs_signature=True)


def test_each_agent_of_a_file_that_is_named_for_none_has_its_own_name_and_the_files_policy():
    agents, _ = parse_agents("pair", 'policy p { deny: "look" } agent b() {} agent c() {}')

    assert [(each.name, bool(each.denial_reason(Act("tool", "look"), {}))) for each in agents] == [
        ("b", True),
        ("c", True),
    ]


@pytest.mark.parametrize(
    ("block", "listed"),
    [
        ('schedule nightly { cron: "0 0 * * *" }', "nothing runs unless it is called"),
        ('memory notes { path "x" }', "no run remembers"),
        ('webhook w { path "/w" provider github }', "has no secret"),
        ('webhook w { path "/w" secret "s" agent other }', "must name an agent"),
        ('webhook w { path "/w" secret "s" filter { json_path "$..x" } }', "json_path"),
        ('webhook w { path "/w" secret "s" filter { json_path "$.x" matches "a" } }', "its keys are"),
    ],
)
def test_a_block_that_has_no_effect_is_listed(block, listed):
    [agent], hooks = parse_agents("a", f"{block} agent a() {{}}")

    assert (hooks, [listed in gap.what for gap in agent.gaps]) == ([], [True])
