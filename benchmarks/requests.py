"""How many real tickets reach the right runbook of the directory pack.

Run as `python -m benchmarks.requests TICKETS.jsonl [--part train]`. tests/eval/real_tickets/README.md says where the
tickets come from. Tune on `train` alone.
"""

import argparse
import hashlib
import json
import time
from collections import Counter
from pathlib import Path

from console.evaluation.pack_share import PACKS
from console.evaluation.runbook_file import outcome_of
from console.evaluation.runbook_test import offline_judge, sample_case
from judgement.requests.reader import RequestReader
from shared.project.runbook import load_runbooks

LABELS = Path(__file__).parents[1] / "tests/eval/real_tickets/labels.jsonl"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tickets", type=Path, help="JSON lines, each with the ticket's `text`")
    parser.add_argument("--part", choices=("train", "test"), default="train")
    given = parser.parse_args()
    labels = {each["sha256"]: each for each in map(json.loads, LABELS.read_bytes().splitlines())}
    runbooks = load_runbooks(PACKS / "directory/runbooks")
    judge, reader = offline_judge(runbooks), RequestReader(runbooks)
    counts: Counter[str] = Counter()
    seconds = []
    for text in (json.loads(line)["text"] for line in given.tickets.read_bytes().splitlines()):
        label = labels.get(hashlib.sha256(text.encode()).hexdigest()[:16])
        if label is None or label["part"] != given.part:
            continue
        case = sample_case(text[:60], text, "requester@example.org")
        started = time.process_time()
        reader.read(case)
        seconds.append(time.process_time() - started)
        outcome = outcome_of(judge, case)
        is_right = outcome.taken_by is not None and outcome.taken_by == label["runbook"]
        is_whole = is_right and label["complete"] and not outcome.asks_more
        counts["have a runbook"] += label["runbook"] is not None
        counts["reach the right one"] += is_right
        counts["reach a wrong one"] += outcome.taken_by is not None and not is_right
        counts["need only an approval"] += is_whole and outcome.action == "act"
        counts["need an answer and an approval"] += is_whole and outcome.action == "ask"
    if not seconds:
        raise SystemExit(f"{given.tickets}: no ticket of the {given.part} part")
    print(f"{len(seconds)} tickets of the {given.part} part (model-labelled)")
    for name, count in counts.items():
        print(f"  {name}: {count} ({count / len(seconds):.1%})")
    seconds.sort()
    print(f"Reading one takes {seconds[len(seconds) // 2] * 1000:.1f} ms of CPU at the median,", end=" ")
    print(f"and {seconds[len(seconds) * 95 // 100] * 1000:.1f} ms at the 95th percentile.")


if __name__ == "__main__":
    main()
