"""What a group's name, its description or a request says: the kind of access, its level, and what it is to."""

import re
from dataclasses import dataclass
from typing import Literal

from shared.text.normalize import fold, folded_words

Kind = Literal["folder", "list", "licence", "vpn"]
Rights = Literal["read", "write", "other"]
"""`other` is full control or a denial, which nobody gets without naming the group."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_KINDS: dict[Kind, frozenset[str]] = {
    "folder": _set("carpeta carpetas directorio unidad folder folders share drive pasta pastas diretorio unidade fs"),
    "list": _set("lista listas distribucion distribuicao distribution list mailing dl ld"),
    "licence": _set("licencia licencias licence license licences licenses licenca licencas lic"),
    "vpn": _set("vpn"),
}
# These say nothing more once the kind is known, though "Red" or "Correo" could be what a group of another kind is for.
_IMPLIED: dict[Kind | None, frozenset[str]] = {
    "folder": _set("compartida compartidas compartido shared compartilhada partilhada"),
    "list": _set("correo correos mail email emails correio difusion"),
    "licence": _set("microsoft ms adobe autodesk software programa uso"),
    "vpn": _set("remoto remota remote conexion connection conexao usuarios users utilizadores corporativa corporate"),
    None: frozenset(),
}
_PREFIXES = _set("fs dl ld lic gg gs sg gl grp acl sec")
_FILLERS = _set(
    "a al de del el la las los en con para por un una y e o mi the to of for on in with an and my as os da das do dos"
    " na no ao com um uma acceso accesos access acesso permiso permisos permission permissions permissao permissoes"
    " grupo group solo only somente apenas"
)
_NETWORK = re.compile(r"\b(?:de red|en red|de rede|da rede|network(?= (?:folder|drive|share)))\b")
_WRITE = r"escritura|escribir|modificacion|modificar|edicion|editar|write|modify|edit|escrita|gravacao|edicao|rw"
# In order: a text is of the first level that it has words of.
_RIGHTS: dict[Rights, re.Pattern[str]] = {
    "other": re.compile(r"\b(?:controle? total|full(?: control)?|deny|denied|deneg\w+|negad[oa]|sin acceso|fc)\b"),
    "write": re.compile(rf"\b(?<!sin )(?<!sem )(?<!no )(?<!without )(?:{_WRITE}|readwrite)\b"),
    "read": re.compile(rf"\b(?:(?:sin|sem|no|without) (?:{_WRITE})|lectura|leer|consulta|read|readonly|leitura|ro)\b"),
}
_SUFFIXES: dict[str, Rights] = {"r": "read", "lec": "read", "w": "write", "mod": "write", "esc": "write"}
_PATH = re.compile(r"(?P<root>\b[a-z]:|(?<!:)[\\/]{2}[^\\/\s]+)[\\/]*(?P<rest>(?:(?! - )[^,;()\"])*)")


@dataclass(frozen=True, slots=True)
class Path:
    root: str
    """A drive's letter or a server."""
    parts: tuple[tuple[str, ...], ...]

    @property
    def words(self) -> frozenset[str]:
        return frozenset(word for part in self.parts for word in part)


@dataclass(frozen=True, slots=True)
class Wording:
    kind: Kind | None
    rights: Rights | None
    subject: frozenset[str]
    """The words that are left, such as `compra` and `2026`."""
    path: Path | None = None


def read_request(text: str) -> Wording:
    """Reads what somebody asks for. A maker's name alone, as in "Microsoft Visio", asks for a licence."""
    wording = read_wording(text)
    is_software = wording.kind is None and not _IMPLIED["licence"].isdisjoint(folded_words(text))
    return _read_words(folded_words(text), "licence") if is_software else wording


def read_wording(text: str) -> Wording:
    """Reads a request or a group's description."""
    folded = fold(text)
    found = next((each for each in _PATH.finditer(folded) if _is_path(each)), None)
    if not found:
        return _read_words(folded_words(folded), None)
    parts = [words for part in re.split(r"[\\/]", found["rest"]) if (words := folded_words(part))]
    # A part's first word is always the folder's own, even if that is "Consulta" or "Licencias".
    tail = _read_words(parts[-1][1:] if parts else [], "folder")
    around = _read_words(folded_words(f"{folded[: found.start()]} {folded[found.end() :]}"), "folder")
    names = [tuple(_singular(word) for word in _without_fillers(part)) for part in parts[:-1]]
    if parts:
        own = (_singular(word) for word in _without_fillers(parts[-1]))
        names.append(tuple(word for word in own if word == _singular(parts[-1][0]) or word in tail.subject))
    path = Path(found["root"].strip("\\/:"), tuple(names))
    return Wording("folder", _strongest(tail.rights, around.rights), path.words | around.subject, path)


def _is_path(found: re.Match[str]) -> bool:
    """Not so for the end of "plan b: ventas"."""
    return not found["rest"].startswith(" ")


def read_group_name(name: str, kind: Kind | None) -> Wording:
    """Reads a name such as `FS-Compras-RW`. `kind` is what the description says, which counts for more."""
    words = folded_words(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name.replace("_", " ")))
    suffix = _SUFFIXES.get(words[-1]) if len(words) > 1 else None
    kind, words = kind or _kind_of(words), words[:-1] if suffix else words
    while len(words) > 1 and words[0] in _PREFIXES:
        words = words[1:]
    wording = _read_words(words, kind)
    return Wording(wording.kind, suffix or wording.rights, wording.subject)


def _read_words(words: list[str], kind: Kind | None) -> Wording:
    kind, text = kind or _kind_of(words), " ".join(words)
    rights = next((rights for rights, pattern in _RIGHTS.items() if pattern.search(text)), None)
    for pattern in (_RIGHTS["other"], _RIGHTS["read"], _RIGHTS["write"], *([_NETWORK] if kind == "folder" else [])):
        text = pattern.sub("", text)
    implied = _IMPLIED[kind] | (_KINDS[kind] if kind else frozenset())
    kept = set(_without_fillers(words))
    return Wording(kind, rights, frozenset(_singular(w) for w in text.split() if w in kept and w not in implied))


def _kind_of(words: list[str]) -> Kind | None:
    """The first that is named: "carpeta de licencias" is a folder."""
    return next((kind for word in words for kind, names in _KINDS.items() if word in names), None)


def _without_fillers(words: list[str]) -> list[str]:
    """A last single letter is no filler: "Proyecto A" is not "Proyecto"."""
    last = [word for word in words[-1:] if len(word) == 1 and word in _FILLERS]
    return [word for word in words if word not in _FILLERS] + last


def _singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 4 else word


def _strongest(*said: Rights | None) -> Rights | None:
    return next((rights for rights in _RIGHTS if rights in said), None)
