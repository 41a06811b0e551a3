"""Any order of duplicate, late and lost tasks, crashes, faults and people's edits ends with each write made once."""

from collections import Counter
from contextlib import ExitStack

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from practice.habits import AWKWARD
from practice.records import TECHNICIAN
from tests.simulation.fleet import Killed, simulated

ANY = st.integers(0, 50)
HARMS = ["500", "proxy", "cut_before", "500_after", "cut_after", "garbled", "in_flight", "429", "lease_lost"]
WRITES = ["claim", "diagnosis", "solution", "comment", "changeStatus", "escalate", "release"]


class Interleavings(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.fleet = None
        self.last_words = {}
        self.amended = set()

    @initialize(awkward=st.booleans(), warm=st.booleans())
    def open_the_desk(self, awkward, warm):
        self.fleet = fleet = self.stack.enter_context(simulated(AWKWARD if awkward else {}))
        for _ in range(3 * warm):
            fleet.outage()
        fleet.run(6)
        (curable, incurable), self.printers = zip(fleet.outage(), fleet.outage(), strict=True)
        fleet.workshop.incurable.add(self.printers[1])
        self.expected = {curable.id: "resolved", incurable.id: "open", fleet.vague().id: "waiting"}
        self.cases = [fleet.desk.cases[case_id] for case_id in self.expected]
        fleet.messages.clear()
        fleet.sleep(2)
        fleet.beat()

    def _take(self, which):
        return self.fleet.messages.pop(which % len(self.fleet.messages))[1]

    @precondition(lambda self: self.fleet.messages)
    @rule(which=st.lists(ANY, min_size=1, max_size=4))
    def deliver_in_any_order(self, which):
        for each in which:
            if self.fleet.messages:
                self.fleet.deliver(self._take(each))

    @precondition(lambda self: self.fleet.delivered)
    @rule(which=ANY)
    def deliver_again(self, which):
        self.fleet.deliver(self.fleet.delivered[-1 - which % len(self.fleet.delivered)])

    @precondition(lambda self: self.fleet.messages)
    @rule(which=ANY)
    def lose_a_message(self, which):
        self._take(which)

    @rule(seconds=st.sampled_from([1, 11, 25]))
    def time_passes(self, seconds):
        self.fleet.sleep(seconds)
        self.fleet.beat()

    @rule(operation=st.sampled_from(WRITES), after=st.booleans())
    def crash_around_a_write(self, operation, after):
        (self.fleet.kill_after if after else self.fleet.kill_at)(operation)

    @rule(worker=st.integers(0, 1), saves=st.integers(0, 6))
    def crash_before_a_save(self, worker, saves):
        runs, left = self.fleet.workers[worker].store.runs, [saves]
        commit = runs.commit

        def dying(*given, **named):
            left[0] -= 1
            if left[0] == -1:
                raise Killed
            return commit(*given, **named)

        runs.commit = dying

    @rule(operation=st.sampled_from(WRITES))
    def freeze_mid_write_while_another_worker_takes_over(self, operation):
        self.fleet.desk.before(operation, lambda: self.fleet.run(14))

    @rule(harm=st.sampled_from(HARMS), operation=st.sampled_from(WRITES))
    def harm_a_request(self, harm, operation):
        self.fleet.desk.inject(harm, operation)

    @rule(which=ANY, act=st.sampled_from(["take_over", "close", "thanks", "more"]))
    def a_person_steps_in(self, which, act):
        desk, case = self.fleet.desk, self.cases[which % len(self.cases)]
        if case.id in self.last_words or case.state == "resolved":
            return
        if act in ("take_over", "close"):
            getattr(desk, act)(case)
            self.last_words[case.id] = (case.state, TECHNICIAN if act == "take_over" else None)
        else:
            desk.reply(case, "Gracias." if act == "thanks" else "Además necesito acceso a la carpeta de contratos.")
            self.amended.add((case.id, act))

    @rule(operation=st.sampled_from(["claim", "diagnosis", "solution", "changeStatus"]))
    def the_requester_asks_for_more_as_a_write_arrives(self, operation):
        self.fleet.desk.before(operation, lambda: self.a_person_steps_in(0, "more"), self.cases[0])

    def teardown(self):
        with self.stack:
            if self.fleet:
                self._settle_and_judge()

    def _settle_and_judge(self):
        fleet, desk = self.fleet, self.fleet.desk
        fleet.run(10)
        fleet.run(
            600,
            every=5,
            until=lambda: not (fleet.store.runs.in_flight() or fleet.redis.zcount("kf:later", 0, fleet.now + 60)),
        )
        assert not fleet.store.runs.in_flight()
        assert not desk.claimed()
        assert not [call for call in desk.ledger if call.over_person]
        # Only a run that follows a failed one may ask again, which a real gateway's cooldown then refuses.
        again = sum(run.ending == "retry" for case in self.cases[:2] for run in fleet.store.archive.runs(case.id))
        assert max(fleet.workshop.fixes.values(), default=0) <= 1 + again
        for case, printer in zip(self.cases, self.printers, strict=False):
            told = f"{fleet.written(case)} {fleet.alerts}"
            assert f"restart({printer})" in told or not fleet.workshop.fixes[printer]
        for case in self.cases:
            runs, effects = fleet.store.archive.runs(case.id), Counter(desk.effects(case))
            acts = {act for case_id, act in self.amended if case_id == case.id}
            gave_up = any(run.attempts.failures for run in runs)
            assert effects["escalate"] <= 1
            assert len(set(case.notes)) == len(case.notes)
            if not acts and not gave_up:
                assert max(effects[each] for each in ("diagnosis", "solution", "comment", "release")) <= 1
            if case.id in self.last_words:
                state, assignee = self.last_words[case.id]
                assert case.state == state
                assert assignee in (None, case.assignee)
            elif "more" in acts or (gave_up and case.escalations):
                assert (case.state, effects["escalate"]) == ("open", 1)
            elif not (acts and self.expected[case.id] == "waiting"):
                assert (case.state, effects["escalate"]) == (self.expected[case.id], case.state == "open")


TestInterleavings = Interleavings.TestCase
TestInterleavings.settings = settings(max_examples=60, stateful_step_count=30)
