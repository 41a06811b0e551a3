import pytest

from gateway.directory.search.index import WordIndex
from gateway.directory.search.people import choose_person, person_name

PEOPLE = {
    "mcruz": ("María José", "de la Cruz Núñez"),
    "jp1": ("Juan", "Pérez"),
    "jp2": ("Juan", "Pérez Soto"),
    "jc": ("Juan Carlos", "Mena"),
    "lvega": ("Luis", "Vega"),
    "jgon": ("João", "Gonçalves da Conceição"),
    "pohara": ("Pat", "O'Hara"),
}
INDEX = WordIndex(
    person_name(account, account=account, shown=f"{surname}, {given}", given=given, surname=surname)
    for account, (given, surname) in PEOPLE.items()
)


@pytest.mark.parametrize(
    ("words", "account"),
    [
        ("Luis Vega", "lvega"),
        ("VEGA, LUIS", "lvega"),
        ("el Sr. Luis Vega", "lvega"),
        ("Luis Vega Mora", "lvega"),
        ("maria cruz", "mcruz"),
        ("Maria Jose de la Cruz Nunez", "mcruz"),
        ("Juan Pérez Soto", "jp2"),
        ("Juan Pérez (jp1)", "jp1"),
        ("Joao Conceicao", "jgon"),
        ("Pat O’Hara", "pohara"),
    ],
)
def test_a_name_that_one_person_has(words, account):
    assert choose_person(words, INDEX) == ((account,), True)


@pytest.mark.parametrize(
    ("words", "candidates"),
    [
        ("Juan Perez", {"jp1", "jp2"}),
        ("Juan Pérez Lara", {"jp1", "jp2"}),
        ("Luis", {"lvega"}),
        ("Juan Carlos", {"jc"}),
        ("Cruz Núñez", {"mcruz"}),
        ("Luis Vgea", {"lvega"}),
        ("Pedro Luis Vega", {"lvega"}),
        ("María Cruz Lara", {"mcruz"}),
        ("Luis Vega y Juan Mena", set()),
        ("Nadie Conocido", set()),
        ("de la", set()),
    ],
)
def test_anything_less_is_doubt(words, candidates):
    names, is_sure = choose_person(words, INDEX)
    assert (set(names), is_sure) == (candidates, False)
