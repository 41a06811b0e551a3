"""The console's locale files against each other, and against the keys that its pages and code ask for."""

import re
from pathlib import Path
from string import Formatter
from zoneinfo import ZoneInfo

import pytest

import console
from console.packs.install import PACKS
from console.words import LANGUAGES, Words, phrases
from shared.locales.phrasebook import MESSAGES
from shared.toml_file import read_toml

ASKED = re.compile(r"""\b(?:t|say|_say|ENGLISH)\(\s*["']([a-z_]+\.[\w.]*\w)["']\s*[,)]""")


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_the_same_keys_and_placeholders(language):
    def shape(language):
        return {key: {part[1] for part in Formatter().parse(text)} - {None} for key, text in phrases(language).items()}

    assert shape(language) == shape("en")


def test_every_key_that_is_asked_for_exists():
    sources = [path for kind in ("py", "html") for path in Path(console.__file__).parent.rglob(f"*.{kind}")]
    asked = {key for path in sources if "links" not in path.parts for key in ASKED.findall(path.read_text("utf-8"))}

    assert len(asked) > 20
    assert {key for key in asked if key not in phrases("en") and f"{key}.other" not in phrases("en")} == set()


def test_times_are_in_the_zone_and_numbers_in_the_language():
    lima = Words("es", ZoneInfo("America/Lima"))

    assert lima.moment(1_798_761_600) == "31 dic 2026, 19:00:00"
    assert lima("frame.more", count=1200) == "Y 1\u00a0200 más."
    assert Words("en").number(1234.5, 2) == "1,234.50"


def test_a_recorded_reason_is_translated_around_its_name_or_else_left_as_it_is():
    assert Words("es").reason("a technician holds it (Ana)") == "lo tiene un técnico (Ana)"
    assert Words("es").reason("something new") == "something new"
    assert Words("en").reason("nobody holds it") == "nobody holds it"


@pytest.mark.parametrize(
    ("english", "spanish"),
    [
        ('"no imprime" reports the fault; printer is missing', "«no imprime» informa de la falla; falta printer"),
        ('"huele {raro}" is not explained', "«huele {raro}» queda sin explicar"),
        ('"Juan" is Juan Pérez (jperez2)', "«Juan» es Juan Pérez (jperez2)"),
        (
            "ana has the role viewer, and `approve` needs the role approver or admin",
            "ana tiene el rol consulta, y `approve` necesita el rol aprobador o administrador",
        ),
        ("this or that; nobody holds it", "this or that; nobody holds it"),
    ],
)
def test_a_phrase_is_translated_around_its_values_whole_or_not_at_all(english, spanish):
    assert Words("es").reason(english) == spanish


def test_an_operator_s_own_words_are_never_translated():
    assert Words("es").detail("pause", "repair of the switch") == "repair of the switch"
    assert Words("es").detail("outcome", "failed; the fault is still there") == "fallida; la falla sigue ahí"


def test_a_translation_uses_only_the_placeholders_of_its_key():
    def placeholders(text):
        return {part[1] for part in Formatter().parse(text)} - {None}

    assert [key for key, text in MESSAGES.phrases("es").items() if placeholders(text) - placeholders(key)] == []


def test_every_tool_of_every_pack_is_described_in_spanish():
    descriptions = {read_toml(path)["tool"]["description"] for path in PACKS.glob("*/tools/*.clad.toml")}

    assert len(descriptions) > 10
    assert descriptions - MESSAGES.phrases("es").keys() == set()
