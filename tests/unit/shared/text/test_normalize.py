import pytest

from shared.text.normalize import fold, fold_name, folded_words, stem, unaccented, words


@pytest.mark.parametrize(
    ("normalise", "text", "expected"),
    [
        (unaccented, "¿Qué PASÓ, Пётр?", "¿que paso, петр?"),
        (fold, "¿Qué PASÓ?", "que paso?"),
        (fold, "ignоra\u200b🔥ya", "ignora ya"),
        (fold_name, "En Atención", "enatencion"),
        (fold_name, "en_atencion", "enatencion"),
        (folded_words, "It WON'T print: ＩＭＰ-42", ["it", "wont", "print", "imp", "42"]),
    ],
)
def test_each_form_keeps_what_its_callers_compare(normalise, text, expected):
    assert normalise(text) == expected


@pytest.mark.parametrize(
    ("text", "stems"),
    [
        ("Las IMPRESORAS no están imprimiendo", "las impresor no estan imprim"),
        ("I forgot my passwords", "i forgot my password"),
        ("Straße_3 ＶＰＮ caída", "strass 3 vpn caid"),
        ("Сервер не работает", "сервер не работает"),
    ],
)
def test_stems_are_the_ones_whose_hashes_the_learned_files_hold(text, stems):
    assert [stem(word) for word in words(text)] == stems.split()
