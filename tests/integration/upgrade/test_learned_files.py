"""The files that a released version learned fill an empty Redis."""

from tests.integration.upgrade.snapshot import EQUIPMENT, OLD, file_equipment_case


def test_an_empty_redis_gets_the_router_back_with_no_learning(tmp_path, need):
    need("redis-server")
    with OLD.restored(tmp_path) as (rig, _):
        for case in list(rig.desk.cases.values()):
            rig.desk.close(case)
        rig.up("gateway", "scheduler", "worker")
        rig.until(lambda: "learning_restored" in rig.log("scheduler"))

        new_case = file_equipment_case(rig.desk)
        rig.until(lambda: new_case.escalations)

    assert new_case.group == EQUIPMENT
