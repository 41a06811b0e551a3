import pytest

from shared.project.runbook import Param


@pytest.mark.parametrize(
    ("declared", "typed", "expected"),
    [
        ({"pattern": "IMP-[0-9]{4}"}, " imp-0042 ", "IMP-0042"),
        ({"pattern": r"[a-z]+\.[a-z]+"}, "Ana.PEREZ", "ana.perez"),
        ({"pattern": "PrintSrv[a-z]+-[A-Z]{2}"}, "PRINTSRVAB-cd", "PrintSrvab-CD"),
        ({"pattern": "IMP-[0-9]{4}"}, "IMP-00421", None),
        ({"one_of": ["Bogotá", 7]}, "BOGOTÁ", "Bogotá"),
        ({"one_of": ["Bogotá"]}, "Cali", None),
    ],
)
def test_a_value_is_brought_to_the_letter_case_of_its_runbook(declared, typed, expected):
    assert Param(ask="?", **declared).canonical(typed) == expected
