"""Reading what `ansible-playbook` prints."""

import re
from collections import Counter
from dataclasses import dataclass

_HOST_LINE = re.compile(r"^(\S+)\s+: ((?:\w+=\d+\s*)+?)$", re.MULTILINE)
_HEADING = re.compile(r"(?:TASK|RUNNING HANDLER) \[(.*)\](?: \*+)?")


@dataclass(frozen=True)
class Recap:
    hosts: tuple[str, ...]
    counts: Counter[str]
    """Tasks of all hosts by how they ended: ok, changed, failed, unreachable, ignored and so on."""
    events: tuple[str, ...]
    """A line for each task that changed something or failed."""

    @classmethod
    def of(cls, output: str) -> "Recap":
        # The last one, since a task's own output may imitate it.
        tasks, found, table = output.rpartition("\nPLAY RECAP ")
        hosts = _HOST_LINE.findall(table) if found else []
        counts: Counter[str] = Counter()
        for _, figures in hosts:
            counts.update({name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", figures)})
        return cls(tuple(host for host, _ in hosts), counts, _events(tasks if found else output))

    def problem(self, code: int, *, is_check: bool) -> str:
        if self.counts["unreachable"]:
            return "a host could not be reached"
        if code:
            return "a task failed" if self.counts["failed"] else f"exit code {code}"
        if not self.counts["ok"]:
            return "no task ran on any host"
        if is_check and not self.counts["changed"] and (self.counts["ignored"] or self.counts["rescued"]):
            return "a task failed in check mode, so the state is not known"
        return ""

    @property
    def is_interrupted(self) -> bool:
        """A host was lost after the playbook had begun its work."""
        return bool(self.counts["unreachable"] and self.counts["ok"])

    def verdict(self, *, is_check: bool) -> str:
        """The first line of the tool's output, which a probe's patterns read."""
        hosts = ", ".join(self.hosts)
        if not self.counts["changed"]:
            return f"unchanged: {hosts}"
        return f"would change: {hosts}" if is_check else f"changed: {hosts}"


def _events(output: str) -> tuple[str, ...]:
    events, task = [], ""
    for line in output.splitlines():
        if heading := _HEADING.fullmatch(line.strip()):
            task = heading[1]
        elif line.startswith(("changed: [", "fatal: [", "failed: [")):
            events.append(f"- {task}: {line}")
    return tuple(events)
