import pytest

from shared.desk.parsing.authors import is_bookkeeping, is_same, person
from shared.desk.parsing.comments import AuthorClues, author_of


@pytest.mark.parametrize(
    ("clues", "author"),
    [
        (AuthorClues(internal=False, role="cliente", is_requester=True), "requester"),
        (AuthorClues(internal=False, role="cliente", is_requester=False), "other"),
        (AuthorClues(internal=False, role="cliente"), "other"),
        (AuthorClues(internal=False, role="cliente", is_named=False), "requester"),
        (AuthorClues(internal=False, role="solicitante"), "requester"),
        (AuthorClues(internal=False, role="cliente", is_requester=False, has_fleet_name=True), "other"),
        (AuthorClues(internal=False, role="tecnico", is_requester=True), "requester"),
        (AuthorClues(internal=True, is_requester=True), "technician"),
        (AuthorClues(internal=True, role="tecnico", has_fleet_name=True), "fleet"),
        (AuthorClues(internal=True, role="tecnico", reads_as_automatic=True), "technician"),
        (AuthorClues(internal=True, reads_as_automatic=True), "fleet"),
        (AuthorClues(internal=False, role="bot"), "fleet"),
        (AuthorClues(internal=True), "technician"),
        (AuthorClues(internal=False), "other"),
    ],
)
def test_who_wrote_a_comment(clues, author):
    assert author_of(clues) == author


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (["ana@example.org"], ["ANA@example.org"], True),
        (["ana@example.org", "Ana Ruiz"], ["ana2@example.org", "Ana Ruiz"], False),
        (["12", "Ana Ruiz"], ["13", "Ana Ruiz"], False),
        (["Ana Ruiz"], ["Ruiz Peña, Ana"], True),
        (["Ana Ruiz"], ["aruiz"], True),
        (["Ana Ruiz"], ["Eva Ruiz"], False),
        (["Ana Ruiz"], ["compras@example.org"], None),
        (["Ana Ruiz"], [], None),
    ],
)
def test_whether_two_people_are_one(one, other, same):
    assert is_same(person(one), person(other)) is same
    assert is_same(person(other), person(one)) is same


@pytest.mark.parametrize(
    ("author", "text", "routine"),
    [
        ("Sistema", "Caso creado desde correo", True),
        ("Sistema", "Caso creado desde correo. No reiniciar", False),
        ("Ana Ruiz", "Caso creado desde correo", False),
    ],
)
def test_only_the_systems_routine_words_are_bookkeeping(author, text, routine):
    assert is_bookkeeping(person([author]), text) is routine
