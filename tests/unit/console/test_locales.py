"""The console's locale files against each other, and against the keys that its pages and code ask for."""

import re
from pathlib import Path
from string import Formatter
from zoneinfo import ZoneInfo

import pytest

import console
from console.packs.install import PACKS
from console.words import LANGUAGES, Words, phrases
from shared.locales.phrasebook import PACK_TOOLS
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


def test_a_reason_from_the_desk_s_language_is_given_in_the_reader_s():
    assert Words("en").note("Reparado y verificado.") == "Repaired and verified."
    assert Words("es").note("Repaired and verified.") == "Reparado y verificado."
    retry = Words("es").note("The agent could not finish, and will try again (the gateway is down).")
    assert retry.startswith("El agente") and retry.endswith("(la pasarela no está disponible).")
    assert Words("en").note("De otra versión.") == "De otra versión."


def test_an_operator_s_own_words_are_never_translated():
    assert Words("es").detail("pause", "repair of the switch") == "repair of the switch"
    assert Words("es").detail("deny", "purge; done; approval 7f") == "purge; done; aprobación 7f"
    assert Words("es").detail("decline", "offer 3d; decline; done") == "oferta 3d; rechazar; done"
    assert Words("es").detail("accept", "offer 3d; run and leave open") == "oferta 3d; aplicar y dejar abierto"
    assert Words("es").detail("reconcile", "no_effects: done: failed") == "sin efectos: done: failed"
    assert Words("es").description("Says whether it is missing") == "Says whether it is missing"
    assert Words("es").detail("outcome", "failed; the fault is still there") == "fallida; la falla sigue ahí"


def test_every_tool_of_every_pack_is_described_in_spanish():
    descriptions = {read_toml(path)["tool"]["description"] for path in PACKS.glob("*/tools/*.clad.toml")}

    assert len(descriptions) > 10
    assert descriptions - PACK_TOOLS.phrases("es").keys() == set()
