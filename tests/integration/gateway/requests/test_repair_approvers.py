from tests.integration.gateway.requests.office import asked


def test_a_repair_does_not_run_on_the_word_of_somebody_who_has_left_its_approvers(office, rig):
    office.add_group("printers", members=["olga"])
    rig.runbook("printer", top=f'approval = {{ by = ["group:{office.dn["printers"]}"] }}')
    rig.service("IMP-1")
    rig.start()
    assert asked(rig.repair("C-1")) == ["olga"]
    office.server.change(office.dn["printers"], member=office.dn["rosa"])

    office.approve("olga")

    assert (asked(rig.repair("C-1")), rig.restarts("IMP-1")) == (["rosa"], [])
    office.approve("rosa")
    assert rig.repair("C-1").is_proof
