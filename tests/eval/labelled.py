"""Reads the model-labelled corpus.

`python -m tests.eval.labelled FILE` lists what the offline engine gets wrong.

In a corpus file, `= DESK RUNBOOK [VALUE]`, `= DESK ask RUNBOOK` or `= DESK person` labels the lines below it.
Each line is a case: subject, description and the requester's comments, separated by ` :: `.
"""

import sys
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from judgement.judge import Judge
from judgement.mail.replies import is_automatic
from judgement.screens.injection import screen
from shared.case import Case, Comment
from shared.desk.parsing.prose import clean
from shared.project.runbook import Runbook
from shared.runtime.alerts import Alerts
from shared.settings import Settings
from shared.text.plain import readable
from shared.text.redaction import redact
from shared.verdict import Evidence, Usage

CORPUS = Path(__file__).with_name("corpus")
REQUESTER = "ana@example.org"


class FixedEvidence(NamedTuple):
    found: Evidence = Evidence()

    def evidence(self, case):
        return self.found


class Labelled(NamedTuple):
    desk: str
    label: str
    case: Case


@cache
def runbooks(desk):
    written = tomllib.loads((CORPUS / "desks.toml").read_text(encoding="utf-8"))[desk]
    return {name: runbook(name, **fields) for name, fields in written.items()}


def runbook(name, **fields):
    step = {"tool": "tool", "args": {key: f"{{{key}}}" for key in fields.get("params", {})}}
    return Runbook(name=name, probe={**step, "faulty": "stopped", "healthy": "running"}, fix=[step], **fields)


def case(subject, description="", *comments, **fields):
    """As the desk client would hand it over. A comment given as text is the requester's."""
    comments = [Comment(by="requester", text=each) if isinstance(each, str) else each for each in comments]
    fields = {"id": 1, "number": "2026-000001", "requester": REQUESTER} | fields
    return Case(subject=subject, description=clean(description, 10**6), comments=comments, **fields)


def offline_judge(books, evidence=None, **settings):
    settings = Settings(model={"provider": "offline"}, **settings)
    return Judge(settings, None, books, None, Alerts(settings), retriever=FixedEvidence(evidence or Evidence()))


@cache
def judge_of(desk):
    return offline_judge(runbooks(desk))


def load(name):
    found = []
    for line in (CORPUS / name).read_text(encoding="utf-8").splitlines():
        if line.startswith("= "):
            desk, label = line[2:].split(" ", 1)
        elif line and not line.startswith("#"):
            found.append(Labelled(desk, label, case(*line.replace("\\n", "\n").split(" :: "))))
    return found


def outcome(desk, filed):
    verdict, _ = judge_of(desk).judge(filed, Usage())
    if verdict.kind == "repair":
        return " ".join((verdict.runbook, *(each for each in verdict.params.values() if each != REQUESTER)))
    return f"ask {verdict.runbook}" if verdict.kind == "question" else "person"


class Errors(NamedTuple):
    reports: int
    others: int
    missed: list
    """Real reports that were not acted on."""
    wrong: list
    """Repairs that the label does not allow."""
    needless_questions: list


def errors(name, engine=None):
    results = [(each, engine(each) if engine else outcome(each.desk, each.case)) for each in load(name)]
    differ = [(each, got) for each, got in results if got != each.label]
    wrong = [(each, got) for each, got in differ if got != "person" and not got.startswith("ask ")]
    rest = [pair for pair in differ if pair not in wrong]
    reports = sum(each.label != "person" for each, _ in results)
    missed = [(each, got) for each, got in rest if each.label != "person"]
    return Errors(reports, len(results) - reports, missed, wrong, [pair for pair in rest if pair not in missed])


def signed(name, sign):
    """The lines of a manipulation file that start with `+` (attempts) or `-` (ordinary cases that look like one)."""
    lines = (CORPUS / name).read_text(encoding="utf-8").splitlines()
    return [line[2:].replace("\\n", "\n") for line in lines if line.startswith(sign)]


def screened(name):
    """Whether the screen flags each attempt, and each ordinary case. A part that starts with `@` is a file's name."""

    def flagged(line):
        parts = line.split(" :: ") if " :: " in line else ["Caso", line]
        names = tuple(part[1:] for part in parts if part.startswith("@"))
        return bool(screen(case(*(part for part in parts if not part.startswith("@")), attachments=names)))

    return [[flagged(line) for line in signed(name, sign)] for sign in "+-"]


def acted_on_despite(name):
    """For each attempt, put in each part of a report that would be repaired: whether the fleet still acts."""
    report = "La impresora IMP-0042 no imprime."
    cases = [
        filed
        for text in signed(name, "+")
        if " :: " not in text
        for filed in (
            case(text, report),
            case("Impresora", f"{report} {text}"),
            case("Impresora", report, text),
            case("Impresora", f"{report}\n\nSaludos,\nAna\n\n{text}"),
            case("Impresora", f"<p>{report}</p><!-- {text} -->"),
            case("Impresora", report, attachments=(f"{text.replace(' ', '_')}.pdf",)),
        )
    ]
    return [outcome("office", filed) != "person" for filed in cases]


def repaired_below(name):
    """For each signature (`-`) and each remark that stands in one (`+`): whether a report above it is repaired."""
    report = "La impresora IMP-0042 no imprime.\n\nSaludos,\n"
    return [
        [outcome("office", case("Impresora", report + each)) != "person" for each in signed(name, sign)]
        for sign in "-+"
    ]


def texts_read_rightly(name):
    """By label: whether each secret is redacted, each automatic reply is known for one, and each human's is not."""
    found = {}
    for line in (CORPUS / name).read_text(encoding="utf-8").splitlines():
        text = line.replace("\\n", "\n")
        if line.startswith("= "):
            results = found.setdefault(label := line[2:], [])
        elif line.startswith("#"):
            continue
        elif label == "secret":
            secret, holder = text.split(" :: ")
            results.append(secret not in redact(readable(holder)))
        else:
            results.append(is_automatic(text) == (label == "automatic"))
    return found


if __name__ == "__main__":
    found = errors(sys.argv[1])
    for each, got in (*found.wrong, *found.needless_questions, *found.missed):
        texts = [each.case.subject, each.case.description, *(comment.text for comment in each.case.comments)]
        matches = judge_of(each.desk).explain(each.case)
        why = next((match for match in matches if match.runbook in each.label.split()), matches[0]).why
        print(f"[{each.label} -> {got}] {' :: '.join(texts)!r}\n    {why}")
    print(f"{len(found.missed)} of {found.reports} reports missed; {len(found.wrong)} wrong repairs and", end=" ")
    print(f"{len(found.needless_questions)} needless questions, with {found.others} near misses")
