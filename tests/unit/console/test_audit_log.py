from fakeredis import FakeRedis

from shared.store.cases import audit_log
from shared.store.cases.audit_log import Action, AuditLog


def test_the_audit_log_is_bounded_and_wakes_do_not_push_out_what_people_did():
    book = AuditLog(FakeRedis(decode_responses=True), keep_days=1)
    for at in range(audit_log.MOST + 5):
        book.record(Action(at=at, by="ana", verb="requeue", case="7"), 7)
    book.record(Action(at=9999, by="api", verb="wake", case="7"), 7)

    assert [each.at for each in book.latest(5000)] == list(range(audit_log.MOST + 4, 4, -1))
    assert len(book.latest(case_id=7)) == audit_log.MOST_A_CASE and book.latest(case_id=7)[0].verb == "wake"
