"""The explanations' files against every explanation that the gateway's source can give."""

import ast
from pathlib import Path
from string import Formatter

import pytest

import gateway
from gateway.directory.errors import DirectoryRefusedError
from shared.locales import languages
from shared.locales.explanations import Explanation, error_text, phrases


def given_in_source():
    for path in Path(gateway.__file__).parent.rglob("*.py"):
        if "Explanation(" in (source := path.read_text(encoding="utf-8")):
            for call in ast.walk(ast.parse(source)):
                if isinstance(call, ast.Call) and ast.unparse(call.func) == "Explanation":
                    yield call.args[0].value, frozenset(each.arg for each in call.keywords)


@pytest.mark.parametrize("language", languages())
def test_each_language_has_exactly_the_phrases_and_values_that_the_source_gives(language):
    def placeholders(phrase):
        return frozenset(name for _, name, _, _ in Formatter().parse(phrase) if name)

    assert {(key, placeholders(phrase)) for key, phrase in phrases(language).items()} == set(given_in_source())


def test_an_error_is_english_in_a_log_and_for_a_language_with_no_file():
    error = DirectoryRefusedError(Explanation("disabled", name="{ana}"))

    assert str(error) == error_text(error, "../es") == "{ana} is disabled"
    assert error_text(error, "es") == "la cuenta {ana} está desactivada"


def test_a_servers_own_words_are_left_as_they_are():
    assert error_text(DirectoryRefusedError("unwillingToPerform"), "es") == "unwillingToPerform"
