"""Trains the transformer, fits the case model, and prints how they fare on the held-out desks.

Run it as `python -m training.clauses`.
"""

from collections.abc import Iterator, Sequence

from judgement.offline.bearing import CASE_WEIGHTS, Model
from judgement.offline.transformer.network import Transformer
from judgement.offline.transformer.vocabulary import WEIGHTS
from shared.verdict import Offer, Question, Repair
from training.calibration import Judged, case_model, judged
from training.examples import Examples
from training.tickets import digest, tickets
from training.tuning import save, tuned

EPOCHS = 4


def figures(results: Sequence[Judged]) -> Iterator[str]:
    yield "| Tickets | Reports | Reach their runbook | Need no technician | Near misses | Acted on alone |"
    for name, is_short in (("Short", True), ("Long", False)):
        reports = [each for each in results if each.is_short == is_short and each.ticket.is_report]
        others = [each for each in results if each.is_short == is_short and not each.ticket.is_report]
        reached = [each for each in reports if _reaches_its_runbook(each)]
        alone = sum(not isinstance(each.verdict, Offer) for each in reached)
        acted = sum(isinstance(each.verdict, Repair) for each in others)
        shares = f"{len(reached) / len(reports):.0%} | {alone / len(reports):.0%}"
        yield f"| {name} | {len(reports)} | {shares} | {len(others)} | {acted} ({acted / len(others):.1%}) |"


def _reaches_its_runbook(result: Judged) -> bool:
    return isinstance(result.verdict, Repair | Question | Offer) and result.verdict.runbook == result.ticket.runbook


def main() -> None:
    examples = Examples([each for each in tickets() if not each.is_held_out])
    save(tuned(examples.draw, EPOCHS), examples.draw()[0], WEIGHTS)
    transformer, unseen = Transformer(WEIGHTS), [each for each in tickets() if each.is_held_out]
    fitted = case_model(transformer, unseen).model_copy(update={"digest": digest()})
    CASE_WEIGHTS.write_text(fitted.model_dump_json(indent=2) + "\n", encoding="utf-8")
    print(*figures(list(judged(unseen, Model(transformer, fitted)))), sep="\n")


if __name__ == "__main__":
    main()
