"""The locale files against each other, and against every key that the source can ask for."""

import ast
import re
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest

import shared
from console.evaluation.scores import Action, EvalReport
from shared.case import Unread
from shared.gateway.schemas import PartState, ProbeReading, ToolRun
from shared.locales import known_language, languages, phrases, translate
from shared.run.reasons import EndingReason, RewordedReason
from shared.run.repairs import FixStatus
from shared.verdict import Manipulation
from workers.notes.next_steps import NextStep

ROOT = Path(shared.__file__).parent.parent
PACKAGES = ("console", "judgement", "learning", "scheduler", "shared", "workers")
KEY = re.compile(r"[a-z]+\.[a-z_.]*")


def values(kind):
    """The strings of a Literal, or of a union of them."""
    return [kind] if isinstance(kind, str) else [value for each in get_args(kind) for value in values(each)]


def choices(model, field):
    return get_args(model.model_fields[field].annotation)


MODES = choices(EvalReport, "mode")
# Where the source completes a key with a value, these are all the values of that value's type.
ENDINGS = {
    "reason.": values(EndingReason),
    "request.reason.": values(RewordedReason),
    "request.part.": values(PartState),
    "request.change.": values(FixStatus),
    "next.step.": values(NextStep),
    "attachment.unread.": values(Unread),
    "place.": choices(Manipulation, "where"),
    "step.": [*choices(ToolRun, "role"), *get_args(ProbeReading)],
    "report.title.": MODES,
    "report.lead.": MODES,
    "report.how.": MODES,
    "report.actions.": get_args(Action),
}


def placeholders(phrase):
    return {name for _, name, _, _ in Formatter().parse(phrase) if name is not None}


def calls_in_python(source):
    """The key, or its fixed start, and the names of the values, for each call of a function named `translate`."""
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("translate"):
            texts = (node.value for arg in call.args for node in ast.walk(arg) if isinstance(node, ast.Constant))
            names = {each.arg for each in call.keywords}
            yield from ((text, names) for text in texts if isinstance(text, str) and KEY.fullmatch(text))


def calls_in_template(source):
    for key, rest in re.findall(r'translate\("([\w.]+)"((?:[^()]|\([^()]*\))*)\)', source):
        yield key, set(re.findall(r"(\w+)=", rest))


@pytest.fixture(scope="module")
def asked_for():
    """Each key that the source can ask for, with the names of the values that it gives."""
    found = []
    for suffix, calls in ((".py", calls_in_python), (".html", calls_in_template)):
        for path in (path for package in PACKAGES for path in (ROOT / package).rglob(f"*{suffix}")):
            if "translate(" in (source := path.read_text(encoding="utf-8")):
                found += calls(source)
    return [(key + ending, names) for key, names in found for ending in ENDINGS.get(key, [""])]


@pytest.mark.parametrize("language", languages())
def test_every_language_has_the_same_keys_and_placeholders(language):
    def shape(language):
        return {key: placeholders(phrase) for key, phrase in phrases(language).items()}

    assert shape(language) == shape("en")
    assert all(phrases(language).values())


def test_every_key_that_the_source_asks_for_exists_and_is_given_its_values(asked_for):
    needed = {key: placeholders(phrase) for key, phrase in phrases("en").items()}

    assert [(key, names) for key, names in asked_for if needed.get(key) != names] == []


def test_no_phrase_is_unused(asked_for):
    assert set(phrases("en")) - {key for key, _ in asked_for} == set()


def test_braces_in_a_value_stay_text():
    assert translate("es", "diagnosis.asked", text="{cause} {0}") == "Resumen del modelo: {cause} {0}"


def test_a_language_is_known_by_its_file():
    assert known_language("en") == "en"
    with pytest.raises(ValueError, match="must be one of en, es"):
        known_language("../es")
