"""The examples are model-written."""

import json

import pytest

from shared.desk.parsing.prose import clean
from shared.text.redaction import redact

SAID = [
    ("Mi contraseÃ±a es Girasol74", "Girasol74"),
    ("mi contrase\ufffda es mariposa", "mariposa"),
    ("*Contraseña:* mariposa", "mariposa"),
    ("**Contraseña**: **mariposa**", "mariposa"),
    ("_Senha:_ `borboleta`", "borboleta"),
    ("__Password__ = sunflower", "sunflower"),
    ("*Contraseña nueva:*\nmariposa", "mariposa"),
    ("<b>Password:</b> <i>sunflower</i>", "sunflower"),
    ("[b]Clave:[/b] mariposa", "mariposa"),
    ("minha senha é borboleta", "borboleta"),
    ("a palavra-passe é borboleta", "borboleta"),
    ("mi contraseña es caballo bateria grapa azul", "caballo bateria grapa azul"),
    ("my password is correct horse battery staple", "correct horse battery staple"),
    ("Contraseña: el perro come manzanas verdes", "perro come manzanas verdes"),
    ("mi clave es sal y pimienta negra", "sal pimienta negra"),
    ("passphrase: singing in the rain forever", "singing rain forever"),
    ("a senha é cavalo bateria grampo 2026", "cavalo bateria grampo 2026"),
    ("\x1b[1mPassword:\x1b[0m \x1b[32msunflower\x1b[0m", "sunflower"),
    ("INSERT INTO u (name, password) VALUES ('ana', 'mariposa'), ('o''neil, l', 'sol (y) luna');", "mariposa sol luna"),
    ("insert into [dbo].[Users]([UserName],[UserPassword]) values (N'ana', N'mariposa')", "mariposa"),
    ("CREATE TABLE `u` (`n` decimal(9,2), `pw` text);\n\nINSERT INTO `u` VALUES (1,'rosa'),\n(2,'luna');", "rosa luna"),
    ("COPY public.users (id, senha, nome) FROM stdin;\n1\tborboleta\tana\n2\tjasmim\trui\n\\.", "borboleta jasmim"),
    ("New password: Xk3-abc", "Xk3 abc"),
    ("Password for ana has been reset to sunflower", "sunflower"),
    ("TemporaryPassword : sunflower\nEnabled : True", "sunflower"),
    ("new_password: sunflower", "sunflower"),
    ('{"user": "ana", "newPassword": "sun\\"flower power"}', "sun flower power"),
    ('{"out": "{\\"temp_password\\": \\"sunflower\\"}"}', "sunflower"),
    ("{'senha': 'borboleta', 'pin': 4821}", "borboleta 4821"),
    ('{"backup_codes": ["abcde", "fghij"]}', "abcde fghij"),
    ("<newPassword>sunflower</newPassword>", "sunflower"),
    ("DB_PASSWORD='sun flower'", "sun flower"),
    ("123456-234567-345678-456789-567890-678901-789012-890123", "123456 890123"),
    ("puse 123456 234567 345678 456789 567890 678901 789012 890123", "123456 890123"),
    ("FileVault: ABCD-EF12-GH34-JKLM-NP56-QR78", "ABCD QR78"),
    ("Mis códigos de respaldo:\n" + "".join(f"{n}. 4821 77{n:02}\n" for n in range(1, 21)), "4821 7720"),
    ("backup codes are a1b2c-3d4e5, fabcd-eabcd and 9f8e7-6d5c4", "a1b2c fabcd 6d5c4"),
    ("chave de recuperação 8H2K9PQ4ZL", "8H2K9PQ4ZL"),
]
COMMANDS = [
    "net user ana {} /domain",
    'NET USER "ana ruiz" {} /add',
    r"net use Z: \\fs01\datos {} /user:ana",
    "mysql -u root -p{} ventas",
    "curl -s -uana:{} https://a.example",
    "curl --user 'ana:{} dos' https://a.example",
    "sshpass -p '{}' ssh ana@host",
    "sshpass -p{} ssh ana@host",
    'Set-ADAccountPassword ana -NewPassword (ConvertTo-SecureString "{}" -AsPlainText -Force)',
    "ConvertTo-SecureString -AsPlainText -Force -String '{}'",
    "'{}' | ConvertTo-SecureString -AsPlainText",
    "echo 'ana:{}' | sudo chpasswd",
    "echo {} | passwd --stdin ana",
    "echo {} | sudo -S ls",
    "chpasswd <<< ana:{}",
    "chpasswd <<EOF\nana:uno\nluis:{}\nEOF",
    "ldapsearch -x -D cn=admin \\\n  -w {} -b dc=example",
    "ldappasswd -s {} uid=ana",
    "sqlcmd -S db -U sa -P {}",
    "redis-cli -h db -a {}",
    "smbclient //fs/datos -U ana%{}",
    "cmdkey /add:fs /user:ana /pass:{}",
    "dsmod user cn=ana -pwd {}",
    "az login -u ana -p {}",
    "htpasswd -b users ana {}",
    "sqlplus ana/{}@ventas",
    "ALTER USER ana IDENTIFIED BY '{}';",
    "wget --http-password={} a.example",
]
PEOPLE = [(f"ana{letter}", f"flor{letter}roja") for letter in "abcdefghijklmnopqrstuvwxyz"]
TABLES = {
    "spaces": ("Usuario Contraseña\n", "{} {}\n"),
    "aligned": ("Usuario     Clave temporal    Sede\n", "{}     {}    Talca\n"),
    "tabs": ("Quién\tSenha\tSetor\n", "{}\t{}\tVendas\n"),
    "markdown": ("| **User** | **New password** |\n|---|---|\n", "| {} | {} |\n"),
    "csv": ("username,initial_password,site\n", '{},"{}, dos",Talca\n'),
    "semicolons": ("Usuario;Contraseña\r\n", "{};{}\r\n"),
    "quoted": ("> Usuario / Clave\n", "> {} / {}\n>\n"),
    "html": (
        "<table><tr><th>Usuario</th><th>Contraseña</th></tr>",
        "<tr>\n<td><p>{}</p></td>\n<td><p>{}</p></td></tr>",
    ),
    "list": ("Las contraseñas nuevas son:\n", "- {}: {}\n"),
    "a cell to a line": ("Usuario\n\nContraseña\n\n", "{}\n\n{}\n\n"),
    "form": ("", "Usuario\t{}\nContraseña\t{}\n"),
}
TALK = [
    "mi contraseña está vencida",
    "la contraseña es incorrecta",
    "La contraseña es la misma de siempre",
    "la contraseña es la del correo corporativo",
    "la clave es muy larga para el sistema antiguo",
    "Mi clave es la que me dieron ayer",
    "Contraseña: no la recuerdo",
    "Contraseña: me pide cambiarla cada día",
    "*Contraseña:* vencida",
    "a senha é inválida",
    "Outlook me pide la clave a todas horas",
    "I need the password to access shared folders",
    "minha senha está errada e não consigo entrar",
    "The password is not accepted by the portal",
    "my password is on a sticker under the desk",
    "I need a password reset to access the portal",
    "Password: expired since last Monday morning",
    "Hola, olvidé mi contraseña\nGracias, Ana",
    "Necesito usuario y contraseña\nAna Ruiz",
    "Usuario, contraseña y correo no funcionan\nAyer tampoco, ni hoy",
    "el comando net user no funciona",
    "net user ana /domain",
    "ssh -p 2222 ana@host y mysql -P 3306 -p ventas",
    "Me pide la clave de recuperación de BitLocker en el LAPTOP-0042, caso 2026-000240",
    "PasswordExpired : False\nCannotChangePassword : False\nPasswordLastSet : 12/03/2026",
    '{"password_expired": true, "password": null}',
    "INSERT INTO pedidos (id, nota) VALUES (1, 'urgente')",
    "id 550E8400-E29B-41D4-A716-446655440000",
]


@pytest.mark.parametrize("read", [redact, clean])
@pytest.mark.parametrize(("text", "secrets"), [*SAID, *((each.format("girasol"), "girasol") for each in COMMANDS)])
def test_a_secret_does_not_survive(read, text, secrets):
    assert [secret for secret in secrets.split() if secret in read(text)] == []
    assert redact(read(text)) == read(text)


@pytest.mark.parametrize("table", TABLES)
def test_every_row_of_a_table_loses_its_password_and_nothing_else(table):
    heading, row = TABLES[table]
    after = "Además la impresora IMP-0042 no imprime desde ayer por la tarde, y huele a quemado"

    text = clean(heading + "".join(row.format(*person) for person in PEOPLE) + f"</table>\n{after}")

    assert "flor" not in text
    assert all(name in text for name, _ in PEOPLE[1:])
    assert text.endswith(after)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("mi contraseña es caballo bateria grapa y no entra", "mi contraseña es [redacted] [redacted] y no entra"),
        ("Clave: caballo bateria. Huele a quemado", "Clave: [redacted] [redacted]. Huele a quemado"),
        ("Sede\tUsuario\tClave\n\tana\tgirasol", "Sede Usuario Clave\nana [redacted]"),
        (
            "insert into u (pw, a) values ('gira\nHuele a humo",
            "insert into u (pw, a) values ([redacted]\nHuele a humo",
        ),
        ("Clave: girasol Usuario: ana", "Clave: [redacted] Usuario: ana"),
        ("Contraseña: <s>girasol</s> mariposa", "Contraseña: [redacted]\n[hidden] [redacted]"),
        ("Nombre Usuario Clave\nAna Ruiz aruiz girasol", "Nombre Usuario Clave\nAna Ruiz [redacted] [redacted]"),
    ],
)
def test_the_words_around_a_secret_stay(text, left):
    assert clean(text) == left


def test_json_is_still_json():
    output = json.dumps({"user": "ana", "password": "Xk3-abc", "ok": True})

    assert json.loads(redact(output)) == {"user": "ana", "password": "[redacted]", "ok": True}


@pytest.mark.parametrize("text", TALK)
def test_talk_of_passwords_stays_as_it_is(text):
    assert redact(text) == text


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "unit",
    [
        "clave: uno ",
        "mysql ",
        "echo ",
        "'",
        "*",
        " ",
        "\\",
        "clave\t",
        "usuario\nclave\n",
        "backup codes ",
        "123456-",
        "-a",
        "insert into u (pw) values (",
    ],
)
def test_hostile_text_is_redacted_without_quadratic_time(unit):
    assert redact("clave\n" + unit * (50_000 // len(unit)) + "\n.\nfin").endswith(("fin", "[redacted]"))
