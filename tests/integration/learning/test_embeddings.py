"""With a real model, which the first run downloads."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from fakeredis import FakeRedis
from structlog.testing import capture_logs

from console.doctor import learning as doctor
from console.doctor.report import DoctorReport
from learning import retrieval
from learning.artifact import decode, encode
from learning.embeddings import model as models
from learning.embeddings.loading import load_encoder
from learning.embeddings.matcher import Matcher
from learning.embeddings.vectors import embed_cases
from learning.history.closed_case import ClosedCase
from learning.history.progress import History
from learning.knowledge.search import CLEAR, Knowledge
from learning.refresh import is_stale, retrain, train_apart
from learning.retrieval import Retriever, recall
from learning.train import train
from shared.errors import SetupError
from shared.settings import Settings
from shared.store.fleet import learned as store
from tests.unit.learning.made_up import arriving

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SETTINGS = Settings(learning={"embeddings": NAME})
FAULTS = {
    2: ("El teclado está roto", "La silla está rota", "La pantalla está rota"),
    3: ("Me falta el sueldo", "Mi nómina está mal", "No me pagaron las horas extra"),
}
ENDINGS = ("", " otra vez", " desde ayer", " hoy", ", ayuda", ", gracias", " de nuevo", ", es urgente")
CASES = [
    ClosedCase(
        id=n, number=str(n), subject=fault + ending, group=group, closed=n, type="incidente", category=group * 10
    )
    for n, (ending, (group, fault)) in enumerate(
        product(ENDINGS, [(group, fault) for group, faults in FAULTS.items() for fault in faults])
    )
]
IN_ENGLISH = arriving("My salary is missing")


@pytest.fixture(scope="module")
def encoder():
    try:
        return load_encoder(NAME)
    except SetupError as error:
        if "could not be downloaded" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def learned(encoder):
    return decode(encode(train(CASES, 0.95, encoder)))


@pytest.fixture
def loaded(encoder, monkeypatch, tmp_path):
    """An empty project, whose worker and doctor share the one loaded model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(retrieval, "TITLES_WAIT_SECONDS", None)
    for module in (retrieval, doctor):
        monkeypatch.setattr(module, "load_encoder", lambda name: encoder if name else None)


def test_a_vector_is_the_one_that_sentence_transformers_gives(encoder):
    start = encoder.vector("La impresora no imprime desde ayer.")[:6]

    assert start == pytest.approx([-0.02001, 0.062481, 0.000754, -0.004682, 0.0251, -0.019978], abs=1e-5)


@pytest.mark.parametrize("text", ["", "\0", "\ud800", "👩‍🔧" * 5000, "<pad></s>"], ids=range(5))
def test_any_text_has_a_vector(encoder, text):
    assert np.linalg.norm(encoder.vector(text)) == pytest.approx(1, abs=1e-4)


def test_a_case_in_another_language_is_routed_and_finds_its_like(encoder, learned):
    by_words = recall(learned, Knowledge(()), IN_ENGLISH)
    by_meaning = recall(learned, Knowledge(()), IN_ENGLISH, Matcher(encoder))

    assert (by_words.group, by_words.similar) == (None, ())
    assert (by_meaning.group, by_meaning.similar[0].subject[:18]) == (3, "Me falta el sueldo")
    assert (by_meaning.similar[0].type, by_meaning.similar[0].category) == ("incidente", 30)


@pytest.mark.parametrize("text", ["", "Where can I park my bicycle?", "qwzx vbnm"])
def test_a_case_unlike_any_is_not_routed(encoder, learned, text):
    evidence = recall(learned, Knowledge(()), arriving(text), Matcher(encoder))

    assert (evidence.group, evidence.similar) == (None, ())


def test_an_article_in_another_language_is_a_source_and_is_never_quoted(loaded):
    Path("knowledge").mkdir()
    for name, title in {"salas": "Reservar una sala de reuniones", "garaje": "Pedir plaza de garaje"}.items():
        Path(f"knowledge/{name}.md").write_text(f"# {title}\n\nLlame a recepción.", encoding="utf-8")
    case = arriving("Wie buche ich einen Besprechungsraum?")

    (found,) = Retriever(SETTINGS, None).evidence(case).passages

    assert (found.source, found.score < CLEAR) == ("salas.md", True)
    assert not Retriever(Settings(), None).evidence(case).passages


def test_another_models_vectors_are_never_used_and_doctor_and_the_log_say_so(loaded, encoder, learned):
    redis, report = FakeRedis(decode_responses=True), DoctorReport()
    summary = learned.summary.model_copy(update={"embeddings": "older", "embeddings_digest": "other"})
    other = replace(learned, summary=summary, vectors=replace(learned.vectors, digest="other"))
    store.publish(redis, encode(other))
    notes = {"summary": summary.model_dump_json()}
    History(redis, 100).note(notes)

    with capture_logs() as logged:
        worker = Retriever(SETTINGS, redis)
        groups = [worker.evidence(case).group for case in (IN_ENGLISH, arriving("Mi nómina está mal"))]
    doctor.check(SETTINGS, redis, report)

    assert groups == [None, 3]
    assert "learned_with_other_model" in [each["event"] for each in logged]
    assert "other files (older)" in report.model_dump_json()
    assert is_stale(notes, 0.95, 0, encoder.model)
    assert not is_stale({"summary": learned.summary.model_dump_json()}, 0.95, 0, encoder.model)
    assert not len(embed_cases(CASES, encoder, other.vectors, seconds=-1).keys)


def test_training_in_its_own_process_embeds_only_the_new_cases(encoder, learned):
    redis = FakeRedis(decode_responses=True)
    # Turned round, the old vectors can be told from ones that were made again.
    store.publish(redis, encode(replace(learned, vectors=replace(learned.vectors, halves=-learned.vectors.halves))))
    history = History(redis, 100)
    history.add([*CASES, ClosedCase(id=99, number="99", subject="No hay café", closed=99)])

    summary = retrain(SETTINGS, redis, history)

    rows = decode(store.fetch(redis)).vectors.rows
    assert (summary.embeddings, summary.embeddings_digest, summary.awaiting_vectors) == (NAME, encoder.model.digest, 0)
    assert rows[0] == pytest.approx(encoder.vector("No hay café\n"), abs=1e-3)
    assert np.array_equal(rows[1:], -learned.vectors.rows)


def test_a_history_that_is_partly_embedded_is_routed_and_trained_again(encoder, learned, monkeypatch):
    some = replace(learned.vectors, keys=learned.vectors.keys[:36], halves=learned.vectors.halves[:36])
    monkeypatch.setattr(embed_cases, "__defaults__", (-1,))

    partly = train(CASES, 0.95, encoder, some)

    assert recall(partly, Knowledge(()), arriving("Mi nómina está mal"), Matcher(encoder)).group == 3
    assert partly.summary.awaiting_vectors == 12
    assert is_stale({"summary": partly.summary.model_dump_json()}, 0.95, 0, encoder.model)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.json", {"model_type": "mpnet"}, "model_type.*BERT"),
        ("modules.json", [{"type": "sentence_transformers.models.Dense"}], "Dense layer"),
        ("1_Pooling/config.json", {"pooling_mode_cls_token": True}, "mean"),
        ("model.safetensors", "damaged", "damaged"),
        ("tokenizer.json", None, "has no tokenizer.json"),
    ],
)
def test_a_folder_that_holds_no_supported_model_stops_the_start(encoder, tmp_path, file, content, cause):
    (tmp_path / "1_Pooling").mkdir()
    for name in ("config.json", "modules.json", "1_Pooling/config.json"):
        (tmp_path / name).write_bytes((encoder.model.weights.parent / name).read_bytes())
    for name in (models.WEIGHTS, models.TOKENIZER):
        (tmp_path / name).touch()
    (tmp_path / file).unlink()
    if content:
        (tmp_path / file).write_text(json.dumps(content))

    with pytest.raises(SetupError, match=f"learning.embeddings: .*: .*{cause}"):
        Retriever(Settings(learning={"embeddings": str(tmp_path)}), None)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(models, "PACKAGES", ("not_installed",))

    with pytest.raises(SetupError, match="needs the `embeddings` extra"):
        Retriever(SETTINGS, None)


def test_training_names_a_missing_folder():
    with pytest.raises(SetupError, match=r"learning\.embeddings: \./absent: no such folder"):
        train_apart([], 0.95, "./absent")
