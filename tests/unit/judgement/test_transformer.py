import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgement.offline.bearing import LABELS, shipped
from judgement.offline.profile import Profile
from judgement.offline.transformer.network import WINDOW
from judgement.offline.transformer.passage import Passage
from judgement.sentences.reading import read
from judgement.sentences.roles import Role
from tests.eval.labelled import runbooks


def chances(text, runbook="print"):
    transformer = shipped().transformer
    return transformer.opinion(transformer.encode(Passage(read(text))), Profile(runbooks("office")[runbook])).chances


def test_the_runtimes_usage_reports_are_off_before_it_loads_whatever_the_environment_says(tmp_path):
    (tmp_path / "onnxruntime.py").write_text("import os; print(os.environ['ORT_DISABLE_TELEMETRY'])")
    loading = "from judgement.offline.transformer.network import runtime; runtime()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "ORT_DISABLE_TELEMETRY": "0"}

    assert subprocess.check_output([sys.executable, "-c", loading], env=environment, text=True) == "1\n"


def test_a_symptom_does_not_report_another_runbooks_fault():
    assert chances("La intranet no carga", "print")[0, LABELS.index(Role.FAULT)] < 0.1


def test_a_passage_of_many_windows_is_read_to_its_end():
    text = "La impresora no imprime. " + "Tengo que entregar un informe hoy. " * 150 + "Instalen Visio."
    assert len(Passage(read(text)).tokens) > 4 * WINDOW

    assert LABELS[chances(text)[-1].argmax()] in (Role.REQUEST, Role.MORE)


def test_which_printer_it_is_changes_nothing():
    assert (chances("La IMP-0042 no imprime") == chances("La IMP-9871 no imprime")).all()


def test_threads_that_read_at_once_get_what_each_would_alone():
    texts = [f"La impresora no imprime{', ayuda' * count}" for count in range(16)]

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(chances, texts))

    assert all(np.array_equal(each, chances(text)) for each, text in zip(together, texts, strict=True))


@given(st.text(st.characters(), max_size=60))
def test_each_clause_of_any_text_gets_a_chance_for_each_label(text):
    text = f"Hola {text} y no imprime"

    assert chances(text).sum(axis=1).tolist() == pytest.approx([1] * len(read(text)), abs=1e-3)
