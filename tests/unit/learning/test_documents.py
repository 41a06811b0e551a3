"""`exports/` holds one article as LibreOffice saves it: `soffice --convert-to pdf vpn.fodt`, and so on."""

import io
import os
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from pypdf import PdfWriter

from learning.knowledge import articles
from learning.knowledge.articles import load_articles, read_folder
from learning.knowledge.search import CLEAR, Knowledge
from shared.text.documents.document import UnreadableError
from shared.text.documents.reader import DocumentReader, document_text

EXPORTS = Path(__file__).with_name("exports")
PDF, WORD = (EXPORTS / "vpn.pdf").read_bytes(), (EXPORTS / "vpn.docx").read_bytes()
FORMATS = ("vpn.pdf", "vpn.docx", "vpn.html")


def edited(*changes):
    copy = io.BytesIO()
    with ZipFile(io.BytesIO(WORD)) as old, ZipFile(copy, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            for before, after in changes:
                part = part.replace(before.encode(), after.encode())
            new.writestr(name, part)
    return copy.getvalue()


def saved(writer):
    file = io.BytesIO()
    writer.write(file)
    return file.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("knowledge")
    locked, scan = PdfWriter(clone_from=io.BytesIO(PDF)), PdfWriter()
    locked.encrypt("secreto")
    scan.add_blank_page(100, 100)
    for name, data in {
        "locked.pdf": saved(locked),
        "scan.pdf": saved(scan),
        "cut.pdf": PDF[:900],
        "cut.docx": WORD[:900],
        "empty.html": b"",
        "old.doc": b"\xd0\xcf\x11\xe0",
        "undeclared.html": "<p>señal</p>".encode("cp1252"),
        "misdeclared.html": '<?xml version="1.0" encoding="ansi?"?><p>señal</p>'.encode("cp1252"),
        "unknown.html": '<?xml version="1.0" encoding="latino"?><p>señal</p>'.encode("cp1252"),
        "~$vpn.docx": b"Ana",
        "marked.docx": edited(("Acme S.A. Manual de sistemas", "BORRADOR")),
        "spanish.docx": edited(('"Heading1"', '"Ttulo1"')),
        "bold.docx": edited(('<w:pStyle w:val="Heading1"/>', "")),
    }.items():
        (path / name).write_bytes(data)
    (path / "gone.md").symlink_to("nothing")
    for name in FORMATS:
        shutil.copy(EXPORTS / name, path)
    return read_folder(path)


def article(folder, name):
    return next(each for each in folder.articles if each.source == name)


def text_of(found):
    return "\n".join(each.text for each in found.sections)


@pytest.mark.parametrize("name", [*FORMATS, "spanish.docx"])
def test_an_export_keeps_its_headings_addresses_and_step_numbers(folder, name):
    sections = {each.heading: each.text for each in article(folder, name).sections}
    steps = [(line[0], line.split()[1]) for line in sections["Pasos"].split("\n") if line[1:3] in (". ", ") ")]

    assert steps == [("1", "Descargue"), ("2", "Escriba"), ("a", "Marque"), ("3", "Pulse")]
    assert "(https://portal.example.org/vpn?so=win&v=2)" in sections["Pasos"].split("\n")[0]
    assert sections["Desinstalar el cliente"].startswith("1")
    assert Knowledge([article(folder, name)]).search("Desinstalar el cliente", "")[0].score >= CLEAR


@pytest.mark.parametrize("name", [*FORMATS, "bold.docx"])
def test_an_export_loses_its_margins_and_what_is_not_for_requesters(folder, name):
    text = text_of(article(folder, name))

    assert "Elija Quitar" in text
    assert not [each for each in ("Acme", "Página", "reservado", "oculta", "secreto") if each in text]
    assert name.endswith(".pdf") or "tachado" not in text


def test_each_unreadable_file_is_named_with_its_cause(folder):
    causes = {path.name: cause for path, cause in folder.unreadable.items()}
    expected = {
        "locked.pdf": "needs a password",
        "scan.pdf": "OCR",
        "cut.pdf": "damaged",
        "cut.docx": "damaged",
        "empty.html": "no text",
        "old.doc": ".docx",
        "undeclared.html": "UTF-8",
        "misdeclared.html": "UTF-8",
        "unknown.html": "UTF-8",
        "gone.md": "No such file",
    }

    assert {name: expected.get(name, "?") in cause for name, cause in causes.items()} == dict.fromkeys(expected, True)


def test_a_draft_mark_in_the_running_header_counts(folder):
    assert [path.name for path in folder.drafts] == ["marked.docx"]


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [
        ('<meta charset="windows-1252">', "cp1252"),
        ("<meta http-equiv=Content-Type content='text/html; charset=iso-8859-1'>", "cp1252"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?>', "cp1252"),
        ("<?xml version='1.0' encoding='macintosh'?>", "mac_roman"),
        ('<?xml version="1.0" encoding="GB18030"?>', "gb18030"),
        ("", "utf-16"),
        ("", "utf-8-sig"),
    ],
)
def test_html_is_read_in_the_encoding_that_it_declares(tmp_path, declared, encoding):
    (tmp_path / "a.html").write_bytes(f"{declared}<h1>Señal</h1><p>Pulse “Añadir”.</p>".encode(encoding))

    (found,) = load_articles(tmp_path)

    assert (found.title, text_of(found)) == ("Señal", "Pulse “Añadir”.")


@pytest.mark.parametrize(
    ("attributes", "markers"),
    [
        ('type="I" start="3"', ["III.", "IV."]),
        ('type="i"', ["i.", "ii."]),
        ('style="list-style-type: lower-roman;"', ["i.", "ii."]),
        ('type="i" style="list-style: upper-alpha"', ["A.", "B."]),
        ('type="i" start="0"', ["0.", "i."]),
    ],
)
def test_steps_are_numbered_as_a_browser_shows_them(tmp_path, attributes, markers):
    (tmp_path / "a.html").write_text(f"<h1>Red</h1><ol {attributes}><li>Abra<li>Cierre</ol>")

    assert text_of(load_articles(tmp_path)[0]).split()[::2] == markers


def test_a_word_document_keeps_its_roman_numerals(tmp_path):
    (tmp_path / "a.docx").write_bytes(edited(('w:numFmt w:val="decimal"', 'w:numFmt w:val="upperRoman"')))

    assert "III) Pulse" in text_of(load_articles(tmp_path)[0])


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ('Vea [la guía](../vpn.md#pasos "VPN") y [esto](#fin).', "Vea la guía y esto."),
        ("- Vea [la\n  guía](<mi guía.md>), [`vpn`](/wiki/VPN_(red)).", "- Vea la\n  guía, `vpn`."),
        ("Pulse[![](img/a.png)](img/b.png).", "Pulse."),
        ("Vea [una][1] y [otra][2].\n\n[1]: una.md\n[2]: ftp://a.test", "Vea una y [otra][2].\n\n[2]: ftp://a.test"),
        (r"[portal](https://a.test/x), [datos](\\srv\datos), [red](ms-settings:network)", None),
        ("Pulse [Aceptar](si aparece), `a[0](b)` y \\[esto](no).\n\n    c[0](d)\n\n```\ne[0](f)\n```", None),
    ],
)
def test_a_relative_link_in_markdown_keeps_only_its_words(tmp_path, written, read):
    (tmp_path / "a.md").write_text(f"# Red\n\n{written}", encoding="utf-8")

    assert text_of(load_articles(tmp_path)[0]) == (read or written)


def field(instruction, label):
    begin, separate, end = (f'<w:fldChar w:fldCharType="{each}"/>' for each in ("begin", "separate", "end"))
    runs = (begin, f"<w:instrText>{instruction}</w:instrText>", separate, f"<w:t>{label}</w:t>", end)
    return "</w:r><w:r>".join(runs)


def test_a_word_document_reads_as_word_shows_it(tmp_path):
    shown = {
        '<w:rPr><w:strike w:val="0"/></w:rPr><w:t>De Google Docs</w:t>': "De Google Docs",
        "<w:t>IMP</w:t><w:noBreakHyphen/><w:t>0042</w:t>": "IMP-0042",
        '<w:t>Archivo</w:t><w:sym w:font="Wingdings" w:char="F0E0"/><w:t>Abrir</w:t>': "Archivo→Abrir",
        field(
            ' HYPERLINK "https://example.org/?a=1&amp;b=2" \\t "_blank"', "portal"
        ): "portal (https://example.org/?a=1&b=2)",
        field(r'HYPERLINK "\\\\srv\\Mis datos"', "carpeta"): r"carpeta (\\srv\Mis datos)",
        '<w:t>Llame</w:t><w:footnoteReference w:id="2"/>': "Llame[2]",
        "<w:t>set nombre=%%~na y siga</w:t>": "set nombre=%%~na y siga",
    }
    paragraphs = "".join(f"<w:p><w:r>{run}</w:r></w:p>" for run in shown)
    (tmp_path / "a.docx").write_bytes(edited(("<w:body>", f"<w:body>{paragraphs}")))

    (found,) = load_articles(tmp_path)

    assert found.sections[0].text.split("\n\n")[: len(shown)] == list(shown.values())
    assert "Elija Quitar" in text_of(found)


def test_a_script_in_a_page_opens_no_comment(tmp_path):
    (tmp_path / "a.html").write_text("<h1>Red</h1><pre><b>set</b> n=%%~na</pre><p>Siga. %% nota %% Fin.</p>")

    assert text_of(load_articles(tmp_path)[0]).split() == ["set", "n=%%~na", "Siga.", "Fin."]


def test_an_article_whose_name_is_not_utf_8_can_be_cited(tmp_path):
    (tmp_path / os.fsdecode("impresión.md".encode("cp850"))).write_text("Vaciar la cola de la impresora")

    (passage,) = Knowledge(load_articles(tmp_path)).search("Vaciar la cola de la impresora", "")

    assert '"source":"impresi\ufffdn.md"' in passage.model_dump_json()


def test_a_wikis_page_keeps_only_its_article(tmp_path):
    (tmp_path / "a.html").write_text(
        '<div id="breadcrumb-section"><ol><li><a href="index.html">TI</a></ol></div><h1>VPN</h1>'
        '<div class="page-metadata">Created by Ana</div><p>Vea <a href="otra.html">la\n guía</a> o '
        '<a href="https://example.org/">https://example.org</a>.</p><pre>uno\ndos</pre>'
        '<div id="footer"><nav>Inicio</nav>Document generated by Confluence</div>',
        encoding="utf-8",
    )

    assert text_of(load_articles(tmp_path)[0]) == "Vea la guía o https://example.org.\n\nuno\ndos"


def test_articles_past_the_total_limit_are_named_until_there_is_room(tmp_path, monkeypatch):
    monkeypatch.setattr(articles, "MAX_TOTAL_CHARS", 15)
    for name in ("a.md", "b.md"):
        (tmp_path / name).write_text("diez letra")
    full = read_folder(tmp_path)
    (tmp_path / "a.md").unlink()

    assert [path.name for path in full.unreadable] == ["b.md"]
    assert [each.source for each in read_folder(tmp_path, full).articles] == ["b.md"]


def test_a_document_that_takes_too_long_is_given_up():
    with DocumentReader(seconds=0) as reader, pytest.raises(UnreadableError, match="takes over 0 s"):
        reader.read(".pdf", PDF)


def test_an_attached_pdf_is_read_whole():
    text, abridged = document_text("Manual.PDF", PDF, most=1000)

    assert ("3. Pulse Conectar." in text, "El concentrador" in text, abridged) == (True, True, False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_long_log_keeps_its_start_and_its_end(encoding):
    text, abridged = document_text("app.log", f"inicio\r\n{'x' * 9999}\r\nfalló".encode(encoding), most=100)

    assert (text[:7], text[-6:], abridged) == ("inicio\n", "\nfalló", True)
    assert len(text) <= 100


def test_a_picture_is_not_taken_for_text():
    with pytest.raises(UnreadableError, match="not text"):
        document_text("foto.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", most=100)
