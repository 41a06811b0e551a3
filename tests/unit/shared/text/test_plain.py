import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgement.mail.replies import is_automatic, own_words
from shared.text.normalize import fold
from shared.text.plain import readable
from shared.text.redaction import redact


@pytest.mark.parametrize(
    ("raw", "plain"),
    [
        ("<p>Impresi&oacute;n <b>parada</b></p><p>Gracias&nbsp;ya</p>", "Impresión parada\n\nGracias ya"),
        ("&lt;p&gt;No &amp;aacute;ndale&lt;/p&gt;", "No ándale"),
        ("Ana <ana@example.org> dice que 2 < 3 y 5 > 4", "Ana <ana@example.org> dice que 2 < 3 y 5 > 4"),
        ("<style>p { color: red }</style>uno<br>dos", "uno\ndos"),
        ("la etiqueta <script> rompe la página", "la etiqueta <script> rompe la página"),
        ("sigue<blockquote>ya va<br>bien</blockquote>", "sigue\n> ya va\n> bien"),
        ("<td>IMP-0042</td><td>no imprime</td>", "IMP-0042\tno imprime"),
        ("im\u200bpri\x00me\r\nya", "imprime\nya"),
        ("&#" + "9" * 5000 + ";fin", "fin"),
    ],
    ids=range(9),
)
def test_markup_becomes_plain_text_and_plain_text_stays(raw, plain):
    assert readable(raw) == plain


@pytest.mark.parametrize("picture", ['<img src="data:image/png;base64,{}">', "data:image/png;base64,{}", "{}"])
def test_a_pasted_picture_of_megabytes_is_dropped(picture):
    assert readable(f"Mira: {picture.format('iVBORw0K' * 500_000)} no imprime") == "Mira: [img] no imprime"


@pytest.mark.timeout(60)
@pytest.mark.parametrize("unit", ["<div>", "<a ", "<!--", "<style>", "data:", "clave ", "A1!", "\u0301", "a.", "4"])
def test_hostile_text_is_read_without_quadratic_time(unit):
    """At this size a quadratic pass takes hours."""
    assert own_words(redact(readable(unit * (300_000 // len(unit)) + " fin"))).endswith("fin")


@given(st.text())
def test_any_text_can_be_read_stored_and_folded(text):
    plain = redact(readable(text))
    assert "\x00" not in plain
    assert fold(plain).isascii()


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Contraseña: Verano26!", "Verano26"),
        ("mi contraseña es girasol y no entra", "girasol"),
        ("la clave de la VPN es montaña.", "montaña"),
        ("usuario ana clave hunter2", "hunter2"),
        ("Password:\nsunflower", "sunflower"),
        ("user/pass: ana / s3creto", "s3creto"),
        ("Otono2026 es mi contraseña", "Otono2026"),
        ("cambié la contraseña a Otono2026 ayer", "Otono2026"),
        ("probé con la contraseña Invierno25 y con Invierno26", "Invierno26"),
        ('my password is "correct horse battery"', "horse"),
        ("contraseña nueva: girasol", "girasol"),
        ("mi contraseña de acceso al portal de nómina es girasol", "girasol"),
        ("la contraseña, que es Girasol99, no sirve", "Girasol99"),
        ("Verano26!", "Verano26"),
        ("el PIN es 4821", "4821"),
        ("tarjeta 4111 1111 1111 1111", "1111"),
        ("amex 3782-822463-10005", "822463"),
        ("IBAN ES91 2100 0418 4502 0005 1332", "0418"),
        ("Authorization: Bearer kma_abcd1234_efgh5678ijkl", "efgh5678"),
        ("usa sk-ant-api03-abcdefghijklmnop", "abcdefgh"),
        ("postgres://app:s3cr3t@db/ventas", "s3cr3t"),
        ("https://x.example.org/?token=abc123&a=1", "abc123"),
        ('{"password": "dos palabras"}', "palabras"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----", "MIIEow"),
    ],
)
def test_a_pasted_secret_does_not_survive(text, secret):
    assert secret not in redact(text)
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "Olvidé mi contraseña",
        "Olvidé mi contraseña: no puedo entrar al PC-0042",
        "La contraseña es incorrecta desde el 12/03/2026 a las 10:30",
        "Olvidé mi clave, mi usuario es jperez2 y mi correo ana@example.org",
        "La IMP-0042 me pide una clave y la IMP0043 no",
        "My password is expired on Office365!",
        "No imprime la Imp-0042!",
        "Pedido 4500 1234 5678 9013, caso 2026-000240",
        "Es un proceso clave para contabilidad",
    ],
)
def test_talk_of_passwords_and_device_codes_stay_readable(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("Sigue fallando.\nEl lun, Ana escribió:\n> Ya funciona", "Sigue fallando."),
        ("On Monday, Ana wrote:\n> Which one?\n\nIt is PRN-204", "It is PRN-204"),
        ("Sigue igual hoy.\n\nDe: Soporte\nEnviado: lunes\nAsunto: RE\n\nYa funciona", "Sigue igual hoy."),
        ("No imprime nada.\n\nSaludos,\nAna Ruiz\nIMP-0042 | Ext. 12", "No imprime nada."),
        ("No imprime nada. Gracias, Ana (IMP-0042)", "No imprime nada."),
        ("No imprime nada.\nEnviado desde mi iPhone", "No imprime nada."),
        ("No imprime nada.\nEste mensaje es confidencial.", "No imprime nada."),
        ("No imprime nada.\nGracias\nAna\nPD: necesito un ratón", "No imprime nada.\nPD: necesito un ratón"),
        ("No imprime nada. Gracias. Instalen Visio.", "No imprime nada.\nInstalen Visio."),
        ("Gracias.\nIMP-0042", "Gracias.\nIMP-0042"),
    ],
)
def test_own_words_leave_out_quotes_and_signatures_but_keep_postscripts(text, own):
    assert own_words(text) == own


@pytest.mark.parametrize(
    ("text", "automatic"),
    [
        ("Respuesta automática: estoy de vacaciones hasta el 15", True),
        ("Gracias por su mensaje. Estaré fuera de la oficina y regreso el lunes.", True),
        ("Automatic reply: RE: printer IMP-0042", True),
        ("I am out of the office until 5 May with limited access to email.", True),
        ("Undeliverable: your message could not be delivered", True),
        ("Es la IMP-0042", False),
        ("Estoy de vacaciones hasta el 15, pero es la IMP-0042.", False),
        ("Estoy de vacaciones hasta el 15. No reinicien nada.", False),
        ("Mi respuesta automática no funciona", False),
        ("Ya funciona.\n> Respuesta automática: fuera de la oficina", False),
    ],
)
def test_an_automatic_reply_is_told_from_an_answer(text, automatic):
    assert is_automatic(text) is automatic
