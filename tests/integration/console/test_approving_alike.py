from tests.integration.console.runs import holding


def test_approving_one_case_of_an_outage_names_the_others_and_alike_takes_them_all(world):
    rig, cases = world.rig, [world.awaiting_approval() for _ in range(4)]

    with holding(world.desk, "claim"):  # Or the first case's repair could resolve the rest before they are approved.
        (reminder,) = rig.report("approve", cases[0].number)["caveats"]
        rest = rig.report("approve", cases[1].number, "--alike")
    rig.until(lambda: all(case.state == "resolved" for case in cases))

    assert [case.number in reminder for case in cases] == [False, True, True, True]
    assert (rest["alike"], rest["caveats"]) == ([case.number for case in cases[2:]], [])
    assert world.site.repairs.total() == 1
