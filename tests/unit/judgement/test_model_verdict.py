import json
from typing import get_args

import jsonschema
import pytest

from judgement.llm.validation import referral, selection
from judgement.llm.verdict_tool import VERDICT_TOOL, ModelVerdict
from shared.llm.providers import PROVIDERS
from shared.settings.model import ModelSettings
from shared.verdict import REFERRAL_PHRASES, Evidence, Reason
from tests.eval.labelled import case, runbooks

SCHEMA = VERDICT_TOOL["input_schema"]
[PARAM] = runbooks("office")["print"].params
SAID = {
    "asked": "",
    "quote": "no imprime",
    "decision": "runbook",
    "reason": "none",
    "runbook": "print",
    "params": [{"name": PARAM, "value": "IMP-0042"}],
    "confidence": 0.9,
    "likely_cause": "",
    "reply": "",
    "sources": [],
    "worth_checking": False,
    "group": None,
}


@pytest.mark.parametrize("change", [{"reason": "bored"}, {"more": 1}, {"group": "3"}, {"params": [{"name": "x"}]}])
def test_the_tools_schema_and_the_check_refuse_the_same_verdicts(change):
    validator = jsonschema.Draft202012Validator(SCHEMA)

    assert validator.is_valid(SAID)
    assert not validator.is_valid(SAID | change)
    with pytest.raises(ValueError):
        ModelVerdict.model_validate(SAID | change)


@pytest.mark.parametrize("reason", ["none", ""])
def test_a_runbook_needs_no_reason_even_where_the_schema_is_not_enforced(reason):
    assert ModelVerdict.model_validate(SAID | {"reason": reason}).decision == "runbook"


def test_the_tools_schema_has_only_what_a_strict_tool_may():
    text = json.dumps(SCHEMA)

    assert [word for word in ("$ref", "minimum", "maximum", "title") if f'"{word}"' in text] == []
    assert text.count('"additionalProperties": false') == text.count('"type": "object"') == 2


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({}, "repair"),
        ({"params": []}, "question"),
        ({"runbook": "invented"}, None),
        ({"quote": "está atascada"}, None),
        ({"quote": "no"}, None),
        ({"params": [{"name": PARAM, "value": "IMP-0099"}]}, None),
        ({"params": [{"name": PARAM, "value": "IMP-0042 IMP-0099"}]}, None),
        ({"params": [{"name": "invented", "value": "IMP-0042"}]}, None),
    ],
)
def test_a_models_choice_counts_only_if_the_case_bears_it_out(change, kind):
    said = ModelVerdict.model_validate(SAID | change)

    chosen = selection(said, case("Impresora", "La imp 0042 NO imprime."), runbooks("office"))

    assert (chosen.kind if chosen else None) == kind


def test_every_referral_reason_has_a_phrase():
    assert set(REFERRAL_PHRASES) == set(get_args(Reason))


def test_the_setting_offers_exactly_the_providers_that_exist():
    offered = get_args(ModelSettings.model_fields["provider"].annotation)

    assert set(offered) == {*PROVIDERS, "auto", "offline"}


@pytest.mark.parametrize(
    ("account", "is_kept"),
    [
        ("Ya reinició el equipo dos veces.", True),
        ("Según el usuario, ya se cambió el cable.", True),
        ("Se instaló una actualización ayer.", True),
        ("The user says that the driver has been updated.", True),
        ("Se ha desbloqueado la cuenta.", False),
        ("Ya reinicié el equipo del usuario.", False),
        ("We have escalated it for the user.", False),
    ],
)
def test_a_models_account_keeps_what_the_requester_did_and_no_deed_of_its_own(account, is_kept):
    filed = case("Sin red", "Ayer instalaron una actualización. Apagué y prendí dos veces, y puse otro cable.")
    said = ModelVerdict.model_validate(SAID | {"asked": account, "reply": account})

    found = referral(said, "no_runbook", filed, Evidence())

    assert (found.asked, found.reply) == (account if is_kept else "", "")
