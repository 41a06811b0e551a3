"""The English messages in the source against their translations, and how a message is put into another language."""

import json
import re
import tomllib
from pathlib import Path
from string import Formatter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.errors import SetupError
from shared.locales.messages import translate
from shared.locales.phrasebook import FOLDER, MESSAGES
from shared.project.runbook import load_runbooks
from tests.unit.shared.locales.source_messages import ROOT, messages_in, shape, source_messages

NOT_MESSAGES = Path(__file__).with_name("not_messages.txt")
NOT_FROM_THE_SOURCE = ("libraries", "terms")
each_language = pytest.mark.parametrize("language", MESSAGES.languages())


def not_messages():
    return NOT_MESSAGES.read_text("utf-8").splitlines()


def placeholders(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


@each_language
def test_every_message_in_the_source_has_a_translation(language):
    known = {shape(each) for each in (*MESSAGES.phrases(language), *not_messages())}

    to_add = [
        f'# {file}\n{json.dumps(message, ensure_ascii=False)} = "..."'
        for message, file in source_messages().items()
        if shape(message) not in known
    ]

    advice = (
        f"Add these lines, translated, to shared/locales/messages/SUBJECT/{language}.toml, under any subject that fits."
        " Write {name:message} in the key where the value is itself a message."
        f" If no console page can show one, add its English to {NOT_MESSAGES.relative_to(ROOT)} instead."
    )
    if to_add:
        pytest.fail("\n".join([advice, *to_add]), pytrace=False)


@each_language
def test_every_translation_is_of_a_message_that_the_source_still_has(language):
    in_source = {shape(each) for each in source_messages()}
    files = [path for path in FOLDER.glob(f"messages/*/{language}.toml") if path.parent.name not in NOT_FROM_THE_SOURCE]
    listed = {path: tomllib.loads(path.read_text("utf-8")) for path in files} | {NOT_MESSAGES: not_messages()}

    stale = [
        f"{path.relative_to(ROOT)}: {message}"
        for path, messages in listed.items()
        for message in messages
        if shape(message) not in in_source
    ]

    if stale:
        pytest.fail("\n".join(["Reword these as the source now has them, or delete them.", *stale]), pytrace=False)


@each_language
def test_a_translation_uses_only_the_placeholders_of_its_key(language):
    assert [key for key, text in MESSAGES.phrases(language).items() if placeholders(text) - placeholders(key)] == []


@each_language
def test_every_message_reaches_its_own_translation_alone_and_inside_another(language):
    """It would not if a shorter key took it, or if its key had punctuation that the joints take first."""
    wrong = []
    for key, translation in MESSAGES.phrases(language).items():
        values = {name: f"x{number}" for number, name in enumerate(sorted(placeholders(key)))}
        english = re.sub(r":(word|message)\}", "}", key).format_map(values)
        expected = translation.format_map(values)
        found = translate(f"a.toml: {english}; x9.", language)
        if found.lower() != f"a.toml: {expected}; x9.".lower():
            wrong.append((key, found))

    assert wrong == []


def test_prose_is_found_in_the_source_and_logs_docstrings_and_patterns_are_not():
    source = '''
def check(case):
    """Says whether it is well."""
    log.info("nobody reads this one")
    re.compile("one two")
    raise FleetError(f"case {case.number} has no {kind!r}; ask again.")
'''
    assert messages_in(source) == ["case {number} has no {kind}; ask again"]


@pytest.mark.parametrize(
    ("english", "spanish"),
    [
        ("a technician holds it (Ana)", "lo tiene un técnico (Ana)"),
        ("The gateway did not answer in 2 s.", "La pasarela no respondió en 2 s."),
        ('"no imprime" reports the fault; printer is missing', "«no imprime» informa de la falla; falta printer"),
        ('"huele {raro}" is not explained', "«huele {raro}» queda sin explicar"),
        ('"toner, is empty. done" is not explained', "«toner, is empty. done» queda sin explicar"),
        (
            "a.toml: group: is required\nb.toml: no such key",
            "a.toml: group: es obligatorio\nb.toml: esa clave no existe",
        ),
        ("state_dir: cannot use /a: Permission denied", "state_dir: no se puede usar /a: Permiso denegado"),
        ("something new; nobody holds it", "something new; nadie lo tiene"),
        ("the left tray is missing", "the left tray is missing"),
        (
            "ana has the role viewer, and `approve` needs the role approver or admin",
            "ana tiene el rol consulta, y `approve` necesita el rol aprobador o administrador",
        ),
    ],
)
def test_messages_are_translated_around_their_values_and_other_text_is_kept(english, spanish):
    assert (translate(english, "es"), translate(english, "en")) == (spanish, english)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("title = Impresora", "no es TOML válido: El valor no es válido (línea 1, columna 9)"),
        ('symptoms = ["a" "b"]', "Falta una coma, o cerrar la lista (línea 1, columna 17)"),
        ("cause = 3", "cause: Debe ser un texto"),
        ('kind = "other"', "kind: Debe ser 'repair' o 'request'"),
    ],
)
def test_what_the_libraries_say_of_a_broken_runbook_is_translated(tmp_path, monkeypatch, text, said):
    monkeypatch.chdir(tmp_path)
    Path("runbooks").mkdir()
    Path("runbooks/a.toml").write_text(text + "\n")

    with pytest.raises(SetupError) as refusal:
        load_runbooks()

    assert said in translate(str(refusal.value), "es")


@settings(derandomize=True, deadline=None)
@given(st.text("xyz019{} .,;:\n", max_size=80))
def test_text_with_no_message_in_it_is_never_changed(text):
    assert translate(text, "es") == text
