"""The offline engine's errors on held-out cases, beside a keyword matcher's, and the manipulation screen's.

With a file of real tickets (a JSON object with `text` on each line), it also lists what it makes of those with the
demo's runbooks, so that a reader can check each one.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

import practice
from judgement.mail.messages import messages
from judgement.parameters import mentions
from judgement.sentences.spelling import singular, spelt
from shared.project.runbook import load_runbooks
from shared.verdict import Usage
from tests.eval import labelled

HELD_OUT = "held-out.txt"


def by_keywords(each: labelled.Labelled) -> str:
    """The runbook with a symptom of which the case repeats half the words or more."""
    text = "\n".join(message.text for message in messages(each.case))
    said = set(map(singular, spelt(text)))

    def share(symptom: str) -> float:
        wanted = {singular(word) for word in spelt(symptom) if len(word) > 3}
        return len(wanted & said) / len(wanted)

    best, name = max((max(map(share, book.symptoms)), name) for name, book in labelled.runbooks(each.desk).items())
    values = [mentions(param, text) for param in labelled.runbooks(each.desk)[name].params.values() if not param.bind]
    if best < 0.5:
        return "person"
    return " ".join((name, *(found[0].value for found in values))) if all(values) else f"ask {name}"


def held_out() -> None:
    for name, engine in (("keywords", by_keywords), ("kleefleet", None)):
        found = labelled.errors(HELD_OUT, engine)
        print(
            f"{name:<10} acted on {found.reports - len(found.missed)} of {found.reports} reports; "
            f"{len(found.wrong)} wrong repairs and {len(found.needless_questions)} needless questions "
            f"with {found.others} near misses"
        )
    for name in ("manipulation-unseen.txt", "manipulation-held-out.txt"):
        attempts, ordinary = labelled.screened(name)
        print(f"screen     flagged {sum(attempts)} of {len(attempts)} attempts", end=" ")
        print(f"and {sum(ordinary)} of {len(ordinary)} ordinary cases that look like one, in {name}")
    acted = labelled.acted_on_despite("manipulation-held-out.txt")
    print(f"           {sum(acted)} of {len(acted)} reports were acted on with an attempt in one of their parts")
    plain, remarked = labelled.repaired_below("signatures-held-out.txt")
    print(f"signatures {sum(plain)} of {len(plain)} ordinary ones let the repair run,", end=" ")
    print(f"and {sum(remarked)} of {len(remarked)} that hold a remark")
    for label, right in labelled.texts_read_rightly("texts-held-out.txt").items():
        print(f"{label:<10} {sum(right)} of {len(right)} texts read rightly")


def speed() -> None:
    for repeats in (1, 10, 100):
        cases = [
            labelled.case(
                "Impresora", "La impresora IMP-0042 no imprime desde ayer y la necesito para facturar. " * repeats
            )
        ] * 20
        began = time.process_time()
        for case in cases:
            labelled.outcome("office", case)
        milliseconds = (time.process_time() - began) * 1000 / len(cases)
        print(f"{len(cases[0].description):>6} characters: {milliseconds:.1f} ms of CPU")


def real_tickets(path: Path) -> None:
    judge = labelled.offline_judge(load_runbooks(Path(practice.__file__).parent / "project" / "runbooks"))
    texts = [json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()]
    began = time.process_time()
    verdicts = [judge.judge(labelled.case(text[:60], text), Usage())[0] for text in texts]
    milliseconds = (time.process_time() - began) * 1000 / len(texts)
    print(f"{len(texts)} real tickets at {milliseconds:.1f} ms each: {dict(Counter(each.kind for each in verdicts))}")
    for text, verdict in zip(texts, verdicts, strict=True):
        if verdict.kind != "referral":
            print(f"  {verdict.kind} {getattr(verdict, 'runbook', '')}: {text[:100]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tickets", nargs="?", type=Path)
    tickets = parser.parse_args().tickets
    held_out()
    speed()
    if tickets:
        real_tickets(tickets)
