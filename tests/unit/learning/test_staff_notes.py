import pytest

from learning.knowledge.articles import load_articles


def published(folder, text):
    (folder / "firma.md").write_text(text, encoding="utf-8")
    return [section.text for article in load_articles(folder) for section in article.sections]


@pytest.mark.parametrize(
    "opening",
    ["# Firma (em rascunho)", "# Firma\n\n> [!warning] BORRADOR, no publicar", "# Firma\n\nSolo para uso interno"],
)
def test_an_article_that_opens_with_a_warning_is_a_draft(tmp_path, opening):
    assert published(tmp_path, f"{opening}\n\nAbra Opciones.") == []


def test_notes_for_staff_are_left_out_with_their_subsections(tmp_path):
    text = "# Firma\nAbra Opciones.\n## Red interna\nIgual.\n## Notas internas\nUna.\n### Servidor\nOtra."

    assert published(tmp_path, text) == ["Abra Opciones.", "Igual."]
