import quopri
from email.header import Header

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.desk.parsing.prose import clean
from shared.text.markup import MARKS
from shared.text.plain import readable

SAID = "La impresión de la IMP-0042 falló otra vez esta mañana, y aquí nadie sabe por qué está así. ¿Podrían revisarla?"


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1", "cp1252"])
def test_an_encoded_subject_and_a_quoted_printable_body_read_as_they_were_written(charset):
    assert clean("RE: " + Header(SAID, charset).encode()) == f"RE: {SAID}"
    assert clean(quopri.encodestring(SAID.encode(charset)).decode()) == SAID
    assert clean(quopri.encodestring(f'<p class="a">{SAID}</p>'.encode(charset)).decode().replace("\n", "\r\n")) == SAID


@pytest.mark.parametrize("mistaken_for", ["latin-1", "cp1252", "mac_roman", "cp437"])
def test_mojibake_is_mended_beside_lines_that_are_right(mistaken_for):
    assert clean(f"Señores:\n{SAID.encode().decode(mistaken_for)}") == f"Señores:\n{SAID}"


@pytest.mark.parametrize(
    ("raw", "plain"),
    [
        ("=?UTF-8?B?SW1wcmVzacOzbg==?= parada", "Impresión parada"),
        ("=?utf-8?Q?Impresi=C3?= =?utf-8?Q?=B3n?=", "Impresión"),
        ("=?no-such?Q?hola?=", "hola"),
        ("Impresi&Atilde;&sup3;n", "Impresión"),
        ("ImpresiÃƒÂ³n", "Impresión"),
        ("Impresi=C3=B3n en http://a.example/?id=42&b=c", "Impresión en http://a.example/?id=42&b=c"),
        (
            "a" * 30 + " " + "b" * 35 + " la IMP-0=\n042 no imprime",
            "a" * 30 + " " + "b" * 35 + " la IMP-0042 no imprime",
        ),
        ("Mi contraseÃ±a es Girasol74", "Mi contraseña es [redacted]"),
        ("Mi contrase=F1a es girasol", "Mi contraseña es [redacted]"),
    ],
)
def test_text_is_decoded_before_it_is_redacted(raw, plain):
    assert clean(raw) == plain


@pytest.mark.parametrize(
    "text",
    [
        "error=E1 y status=20, copias=10",
        "http://a.example/?id=41&color=FF00AA",
        "total =\n42",
        "NÃO IMPRIME, SÃO PAULO. «Sí», dijo… ¿qué?",
        "tarda ~5 min o ~10 min en C:\\PROGRA~1\\MICROS~2 y en ~/docs",
        "~~~~~~~~\nAna\n~~~~~~~~",
    ],
)
def test_text_that_only_looks_encoded_or_struck_stays(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    "struck",
    [
        "<s>IMP-0042</s>",
        "<DEL><b>IMP-0042</b></DEL>",
        "<strike>IMP-0042</strike>",
        "&lt;s&gt;IMP-0042&lt;/s&gt;",
        '<span style="text-decoration: line-through"><span></span>IMP-0042</span>',
        '<style>.c1, .c2 {text-decoration:line-through}</style><span class="c0 c2">IMP-0042</span>',
        "~~IMP-0042~~",
        "~IMP-0042~",
        "<s>~~IMP-0042~~</s>",
        "".join(f"{each}\u0336" for each in "IMP-0042"),
    ],
)
def test_struck_out_text_leaves_its_line_for_a_hidden_one(struck):
    assert clean(f"La {struck} IMP-0043 no imprime\nGracias") == "La IMP-0043 no imprime\n[hidden] IMP-0042\nGracias"


@pytest.mark.parametrize(
    ("raw", "plain"),
    [
        ("<del>uno<br>dos</del><br>tres", "[hidden] uno\n[hidden] dos\ntres"),
        ("sí<blockquote>a <s>b</s><br>c</blockquote>", "sí\n> a\n[hidden] b\n> c"),
        ("la tecla <del> no borra", "la tecla no borra"),
        ('<input type="checkbox" checked> VPN<br><input type=checkbox value="checked"> Correo', "☒ VPN\n☐ Correo"),
        ("<input type='radio' data-checked='no'/>Sí <INPUT CHECKED='checked' TYPE='RADIO'>No", "☐ Sí ☒ No"),
        ("<select><option>VPN</option><option selected>Correo</option></select>", "☐ VPN\n☒ Correo"),
        ('<li data-list="unchecked">VPN</li><li data-list="bullet">Correo</li>', "☐ VPN\nCorreo"),
        (
            "<tr>\n<td><p>Urgente</p></td>\n<td><p>No</p></td></tr><tr><td>VPN</td><td>Sí</td></tr>",
            "Urgente No\n\nVPN Sí",
        ),
    ],
)
def test_boxes_cells_and_long_strikes_read_as_they_look(raw, plain):
    assert clean(raw) == clean(readable(raw)) == plain


PIECES = [
    "<s>",
    "</s>",
    "~~",
    "\u0336",
    "\n",
    " ",
    "a",
    "<td>",
    "=C3",
    "=B1",
    "=?utf-7?Q?+2AA-?=",
    "Ã",
    "&#xfdd0;",
    *MARKS,
]


@settings(derandomize=True)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_inner_mark_reaches_the_text(raw):
    assert set(clean(raw).encode().decode()).isdisjoint(MARKS)


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "unit", ["=?utf-8?Q?a?= ", "=?", "=C3=B1", "Ã±", "Ã", "~~a ", " ~a", "<s>a", "<td> ", "a\u0336"]
)
def test_hostile_encodings_are_read_without_quadratic_time(unit):
    assert "fin" in readable(unit * (200_000 // len(unit)) + "\n\nfin")
