"""Makes the clause network and the case model, and prints how they fare on unseen writers and desks.

Run it as `python -m training.clauses`.
"""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

from judgement.offline.bearing import CASE_WEIGHTS, CLAUSE_WEIGHTS
from judgement.offline.network import Network
from shared.verdict import Offer, Question, Repair
from training.calibration import Calibration, Fold, Judged
from training.descent import Shape, fit
from training.examples import DEVELOPMENT, Examples
from training.tickets import digest, tickets

SHAPE = Shape(token=16, signs=96, clause=64)
MEMBERS, EPOCHS, FOLDS = 3, 12, 3


def trained(without: Collection[str]) -> Network:
    """On the tickets of all but these writers."""
    examples = Examples([each for each in tickets() if each.writer not in without])
    return Network([fit(examples.draw, SHAPE, epochs=EPOCHS, seed=seed) for seed in range(MEMBERS)])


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
    # The linear classifiers were trained on the development cases, so those are never among the unseen.
    writers = sorted({each.writer for each in tickets()} - {DEVELOPMENT})
    left_out = [writers[at::FOLDS] for at in range(FOLDS)]
    with ProcessPoolExecutor() as pool:
        whole, *partial = pool.map(trained, [[], *left_out])
    folds = [
        Fold(network, [each for each in tickets() if each.writer in unseen])
        for network, unseen in zip(partial, left_out, strict=True)
    ]
    calibration = Calibration(folds)
    case_model = calibration.case_model().model_copy(update={"digest": digest()})
    whole.save(CLAUSE_WEIGHTS)
    CASE_WEIGHTS.write_text(case_model.model_dump_json(indent=2) + "\n", encoding="utf-8")
    print(*figures(list(calibration.cross_validated())), sep="\n")


if __name__ == "__main__":
    main()
