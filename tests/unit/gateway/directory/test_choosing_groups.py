import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.directory.entries import Group
from gateway.directory.search.groups import choose_group, group_meaning
from gateway.directory.search.index import WordIndex

GROUPS = {
    "FS-Finanzas-RW": "Carpeta J:\\Finanzas, lectura y escritura",
    "FS-Finanzas-RO": "Carpeta J:\\Finanzas, solo lectura",
    "FS-Finanzas-FC": "Carpeta J:\\Finanzas, control total",
    "FS-Finanzas-Nominas-RW": "Carpeta J:\\Finanzas\\Nóminas, lectura y escritura",
    "FS-RRHH-RW": "Acceso de modificación a \\\\srv01\\Recursos Humanos",
    "FS-Licencias-RO": "",
    "FS-Obras": "Carpeta compartida de Obras",
    "FS-Legal-Confidencial-RW": "",
    "FS-Proyecto-RW": "",
    "FS-Auditoria-Deny": "Carpeta J:\\Auditoría",
    "FS-Calidad-RO": "Carpeta de Calidad, lectura y escritura",
    "DL_Marketing_R": "",
    "DL_Marketing_W": "",
    "DL-Finanzas": "Lista de distribución de Finanzas",
    "Finanzas": "Departamento",
    "SG-0042": "Engineering shared folder - read only",
    "GRP_Juridico_Escrita": "Pasta do Jurídico (leitura e escrita)",
    "LIC-Visio": "Licencia de Microsoft Visio",
    "LIC-M365-E3": "Microsoft 365 E3 license",
    "LIC-M365-E5": "Microsoft 365 E5 license",
    "VPN-Usuarios": "Acceso remoto por VPN",
}


def choice(words, level=None, groups=GROUPS):
    index = WordIndex(group_meaning(Group(name, name, description)) for name, description in groups.items())
    return choose_group(words, level, index)


@pytest.mark.parametrize(
    ("words", "level", "group"),
    [
        ("la carpeta de Finanzas", "write", "FS-Finanzas-RW"),
        ("carpeta compartida de finanzas", "read", "FS-Finanzas-RO"),
        ("carpeta de red de Finanzas, sin escritura", None, "FS-Finanzas-RO"),
        ("acceso de lectura y escritura a la carpeta Finanzas", None, "FS-Finanzas-RW"),
        ("J:\\Finanzas", "read", "FS-Finanzas-RO"),
        ("j:/FINANZAS/", "write", "FS-Finanzas-RW"),
        ("J:\\Finanzas (solo lectura)", None, "FS-Finanzas-RO"),
        ("J:\\Finanzas\\Nominas", None, "FS-Finanzas-Nominas-RW"),
        ("carpeta de nóminas", "write", "FS-Finanzas-Nominas-RW"),
        ("\\\\SRV01\\Recursos Humanos", "write", "FS-RRHH-RW"),
        ("carpeta de RRHH", None, "FS-RRHH-RW"),
        ("carpeta de recursos humanos", None, "FS-RRHH-RW"),
        ("la carpeta de licencias", "read", "FS-Licencias-RO"),
        ("carpeta Obras", "write", "FS-Obras"),
        ("the Marketing folder", "write", "DL_Marketing_W"),
        ("Engineering share", "read", "SG-0042"),
        ("a pasta do juridico", "write", "GRP_Juridico_Escrita"),
        ("lista de distribución de finanzas", None, "DL-Finanzas"),
        ("lista de correo de Finanzas", "write", "DL-Finanzas"),
        ("the Finanzas mailing list", None, "DL-Finanzas"),
        ("una licencia de Visio", None, "LIC-Visio"),
        ("licença do Microsoft Visio", None, "LIC-Visio"),
        ("Visio", None, "LIC-Visio"),
        ("Microsoft Visio", None, "LIC-Visio"),
        ("licencia Microsoft 365 E3", None, "LIC-M365-E3"),
        ("la VPN", None, "VPN-Usuarios"),
        ("VPN", None, "VPN-Usuarios"),
        ("el grupo «VPN-Usuarios»", None, "VPN-Usuarios"),
        ("fs-finanzas-fc", None, "FS-Finanzas-FC"),
        ("grupo Finanzas", None, "Finanzas"),
    ],
)
def test_words_that_mean_one_group(words, level, group):
    assert choice(words, level) == ((group,), True)


@pytest.mark.parametrize(
    ("words", "level", "candidate"),
    [
        ("carpeta de Finanzas", None, "FS-Finanzas-RO"),  # Several levels, and none is asked for.
        ("Finanzas", None, "DL-Finanzas"),  # A department, a folder or a list.
        ("carpeta de Finanzas, solo lectura", "write", "FS-Finanzas-RW"),
        ("FS-Finanzas-RW", "read", "FS-Finanzas-RO"),
        ("carpeta de Finanzas con control total", None, "FS-Finanzas-FC"),
        ("K:\\Finanzas", "read", "FS-Finanzas-RO"),  # Another drive.
        ("J:\\Nóminas", "write", "FS-Finanzas-Nominas-RW"),
        ("J:\\Finanzas\\Bancos", "write", "FS-Finanzas-RW"),  # The parent gives more than was asked for.
        ("J:\\Finanzas\\Consulta", "read", "FS-Finanzas-RO"),
        ("carpeta de RRHH", "read", "FS-RRHH-RW"),
        ("carpeta de Obras", "read", "FS-Obras"),  # It may allow writing.
        ("carpeta de Legal", "write", "FS-Legal-Confidencial-RW"),
        ("carpeta Proyecto A", "write", "FS-Proyecto-RW"),
        ("carpeta de Auditoría", None, "FS-Auditoria-Deny"),
        ("carpeta de Calidad", "read", "FS-Calidad-RO"),  # Its name and its description disagree.
        ("carpeta de Finansas", "read", "FS-Finanzas-RO"),
        ("lista de Obras", None, "FS-Obras"),
        ("licencia de Microsoft 365", None, "LIC-M365-E5"),
        ("una licencia", None, "LIC-Visio"),
    ],
)
def test_doubt_gives_candidates(words, level, candidate):
    names, is_sure = choice(words, level)
    assert not is_sure and candidate in names


@pytest.mark.parametrize("words", ["carpeta de Almacén", "licencia de AutoCAD", "*", "el grupo", "de la"])
def test_words_like_no_group(words):
    assert choice(words) == ((), False)


def test_the_vpn_is_doubt_where_there_are_two():
    assert not choice("la VPN", groups=GROUPS | {"VPN-Proveedores": ""}).is_sure


@given(st.text("J:\\/-, aeFinzscrpt", max_size=30) | st.text(max_size=30), st.sampled_from([None, "read", "write"]))
def test_any_text_is_read_and_a_request_to_read_never_gets_a_group_that_writes(words, level):
    names, is_sure = choice(f"carpeta {words}", level, GROUPS | {"Odd": words})
    assert not (is_sure and level == "read" and names[0].endswith("-RW"))
