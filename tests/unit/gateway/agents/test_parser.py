import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.agents.source.parser import parse_agents
from gateway.policy.conditions import SourceError
from gateway.policy.rules import INFERENCE, Act

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "200"))
BODY = {"user": "ana@x.org", "n": 3, "tags": ["a"], "on": True, "deep": {"name": "x"}}
SAMPLE = """metadata { version = "1" , executor = "orga" }
policy outer { deny : "wipe" }
agent a ( event : JSON ) -> Maybe < Alert > {
  capabilities = [ "x" ] // it's a comment }
  policy p { allow : [ "t" , "wipe" ] if event.n >= 1 && ! ( body.user.ends_with ( "@y" ) || body.n in [ 1 , 2 ] )
    allow : use ( "llm" ) ; audit : all_operations }
  with sandbox = "docker" , timeout = 2.minutes , memory = "ephemeral" { return "}" /* { */ }
}"""
WORDS = sorted({*SAMPLE.split(" "), *'\\"#.\r\0é', "\n", "9" * 5000, '"\\q"', "true", "not", "==", "require", "(" * 30})


def parse_agent(name, source):
    return parse_agents(name, source)[0][0]


def allows(condition):
    agent = parse_agent("a", f'agent a() {{ policy p {{ allow: "t" if {condition} }} }}')
    return not agent.denial_reason(Act("tool", "t"), {"body": BODY, "principal": "a"})


def test_a_file_gives_its_source_options_and_every_policy_block():
    agent = parse_agent("a", SAMPLE)
    facts = {"body": BODY, "event": BODY}

    assert (agent.timeout, agent.sandbox, agent.source[:7], agent.source[-1]) == (120, True, "agent a", "}")
    assert [bool(agent.denial_reason(Act("tool", name), facts)) for name in ("t", "wipe", "other")] == [
        False,
        True,
        True,
    ]
    assert not agent.denial_reason(INFERENCE, facts)


@pytest.mark.parametrize(
    "condition",
    [
        'principal == "a" && body.deep.name != "y"',
        "body.n > 2.5 && body.n <= 3 && body.n in [3, 4]",
        "body.on || body.missing",
        'not body.user.starts_with("luis") && body.tags.contains("a") && "a" in body.tags',
        "false && false || true",
    ],
)
def test_a_true_condition_allows(condition):
    assert allows(condition)


@pytest.mark.parametrize(
    "condition",
    ["body.n == 4", "!(body.missing == 1)", 'body.n != "3"', "body.on == 1", "body.user", 'body.user < "b"'],
)
def test_a_false_condition_a_missing_field_or_a_wrong_type_denies(condition):
    assert not allows(condition)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('policy p { audit: all deny "t" }', "deny needs a colon"),
        ("with sandbox docker {}", "with sandbox = VALUE"),
        ("with { sandbox docker }", "sandbox = VALUE"),
        ("with max_memory_mb = 0 {}", "above 0"),
        ("policy p { " + "deny: true " * 129 + "}", "128 rules"),
        ("if x { policy p { deny: true } }", "belongs at the top"),
        ('deny: "t"', "in a policy block"),
        ("timeout = 5", "after `with`"),
        ("with timeout = 5, timeout = 6 {}", "set twice"),
        ("with timeout = 0 {}", "from 1 to 86400"),
        ("with timeout = NaN {}", "from 1 to 86400"),
        ("with timeout = 5 minutes {}", "one word"),
        ('metadata { tags = ["a"], executor = "cli" }', "cannot enforce executor"),
        ('x = "open', "never closed"),
        ("x = (]", "closes nothing"),
        ("[" * 5000, "nest 24 deep"),
    ],
    ids=lambda value: value[:40],
)
def test_what_cannot_be_read_is_refused_with_its_line(line, cause):
    with pytest.raises(SourceError, match=r"^line 3: ") as refusal:
        parse_agent("a", f"agent a() {{\n\n{line}\n}}")

    assert cause in str(refusal.value).replace("policy p { ", "")


@pytest.mark.parametrize("source", ["", "agent a() {} agent a() {}", "macro s {} agent a() {}"])
def test_a_file_must_hold_exactly_its_agent(source):
    with pytest.raises(SourceError):
        parse_agent("a", source)


@settings(max_examples=EXAMPLES)
@given(
    st.lists(
        st.tuples(st.integers(0, 110), st.integers(0, 3), st.lists(st.sampled_from(WORDS), max_size=3)), max_size=4
    )
)
def test_a_mangled_file_is_refused_with_a_line_or_gives_rules_that_decide(edits):
    words = SAMPLE.split(" ")
    for place, removed, added in edits:
        words[place : place + removed] = added

    try:
        agent = parse_agent("a", " ".join(words))
    except SourceError as refusal:
        assert int(str(refusal).split(":")[0].removeprefix("line ")) >= 1
    else:
        assert isinstance(agent.denial_reason(Act("tool", "t"), {"body": BODY, "event": BODY}), str)
        assert 0 < agent.timeout <= 300


ALLOWING = ['policy q { allow: "t" }', 'policy r { allow: ["t", "u"] if true }', 'capabilities = ["t"]']


@settings(max_examples=EXAMPLES)
@given(st.text() | st.lists(st.sampled_from(ALLOWING), min_size=1, max_size=3).map("\n".join))
def test_no_text_beside_a_denial_makes_it_an_allow(text):
    with suppress(SourceError):
        agent = parse_agent("a", f'agent a() {{ policy p {{ deny: "t" }}\n{text}\n}}')
        assert agent.denial_reason(Act("tool", "t"), {})
