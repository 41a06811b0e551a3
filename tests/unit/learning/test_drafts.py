"""Requesters, replies and models get an article's text only from a search, so what a search cannot find stays in."""

import pytest

from learning.knowledge.articles import load_articles
from learning.knowledge.search import Knowledge

BODY = "# Instalar la VPN\n\nDescargue el cliente del portal.\n"


def found(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    passages = Knowledge(load_articles(folder)).search("Instalar la VPN", "")
    return "\n".join(f"{each.title}\n{each.text}" for each in passages)


@pytest.mark.parametrize(
    "front",
    [
        "---\ndraft: true\n---",
        "---\n# sin revisar\nlast-edit: hoy\nDraft: 'Yes' # por ahora\n---",
        "\n---\npublished: false\n...",
        "---\nstatus: borrador\n---",
        "---\nestado: En revisión\n---",
        "---\nvisibility: internal\n---",
        "---\ntags: [vpn, rascunho]\n---",
        "---\ntags:\n  - vpn\n  - draft\n---",
        "---\ntitle: '[BORRADOR] Instalar la VPN'\n---",
        "+++\ndraft = true\n+++",
        '<meta content="draft" name="status">',
        "**BORRADOR**\n",
    ],
)
@pytest.mark.parametrize("name", ["vpn.md", "vpn.txt", "vpn.html"])
def test_an_article_that_says_it_is_a_draft_is_not_found(tmp_path, name, front):
    body = "<h1>Instalar la VPN</h1><p>Descargue el cliente.</p>" if name.endswith("html") else BODY
    assert "Descargue" in found(tmp_path, name, body)
    assert found(tmp_path, name, f"{front}\n{body}") == ""


@pytest.mark.parametrize(
    "name", ["_drafts/vpn.md", "red/Borradores/vpn.md", "99 privado/vpn.md", "vpn.draft.md", "vpn (borrador).md"]
)
def test_a_file_that_is_kept_or_named_as_a_draft_is_not_found(tmp_path, name):
    assert found(tmp_path, name, BODY) == ""


@pytest.mark.parametrize(
    ("name", "front"),
    [
        ("vpn.md", "---\ndraft: false\npublished: 2026-03-01\nstatus: vigente\ntags: [red privada]\n---\n"),
        ("recuperar-borradores-de-outlook.md", ""),
        ("red-privada/vpn.md", "---\n\nowner-team: redes\n---\n"),
    ],
)
def test_a_published_article_is_found_without_its_front_matter(tmp_path, name, front):
    assert found(tmp_path, name, front + BODY) == "Instalar la VPN\nDescargue el cliente del portal."


@pytest.mark.parametrize(
    "aside",
    [
        "%% SECRETO %%",
        "%%\nuno\n\nSECRETO\n%%",
        "<!-- uno\n\nSECRETO -->",
        "~~SECRETO~~",
        "<del>uno <b>SECRETO</b></del>",
        "<s>uno\n\nSECRETO</s>",
        "S\u0336E\u0336C\u0336R\u0336E\u0336T\u0336O\u0336",
        '<span style="text-decoration:line-through">SECRETO</span>',
        '<div style="display: none"><div>uno</div>SECRETO</div>',
        "<div hidden>SECRETO</div>",
        '<style>.c1{text-decoration:line-through}</style><span class="c1">SECRETO</span>',
        "<blockquote>\n<!-- uno SECRETO -->\n</blockquote>",
        "{% comment %}SECRETO{% endcomment %}",
        "{--SECRETO--}",
        "\n[//]: # (SECRETO)\n",
    ],
)
@pytest.mark.parametrize("name", ["vpn.md", "vpn.txt", "vpn.html"])
def test_comments_and_deleted_text_are_left_out_and_the_rest_stays(tmp_path, name, aside):
    title = "<h1>Instalar la VPN</h1>" if name.endswith("html") else "# Instalar la VPN\n\n"

    text = found(tmp_path, name, f"{title}Descargue el cliente. {aside} Inicie sesión.")

    assert "SECRETO" not in text.replace("\u0336", "")
    assert "Descargue el cliente." in text
    assert "Inicie sesión." in text


def test_a_comment_that_is_never_closed_runs_to_the_end(tmp_path):
    assert found(tmp_path, "vpn.md", f"{BODY}%% uno\n\n## VPN\nSECRETO").endswith("del portal.")


def test_code_and_the_names_of_keys_stay(tmp_path):
    steps = "Pulse <Del> y escriba `echo 100%%`.\n\n```bat\necho %%a ~~b~~ <s>c</s>\n```\n\nFOR %%i in (*) do del %%i"

    assert found(tmp_path, "vpn.md", BODY + steps).endswith(steps)
