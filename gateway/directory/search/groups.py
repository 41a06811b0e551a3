"""Which group some words mean. A wrong group is a wrong grant, so anything short of one exact fit is doubt."""

import re
from dataclasses import dataclass

from gateway.directory.entries import Group, Level
from gateway.directory.search.index import Shortlist, WordIndex, in_doubt, sure_of
from gateway.directory.search.wording import Kind, Path, Rights, Wording, read_group_name, read_request, read_wording
from shared.text.normalize import fold, folded_words

MOST_WORDS = 12
_CALLED_A_GROUP = re.compile(r"^(?:(?:el|al|del|the|o|ao|do)\s+)?(?:grupo|group)\s+(?:de\s+)?|\s+group$", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;(]|\. | - ")


@dataclass(frozen=True, slots=True)
class GroupMeaning:
    dn: str
    kind: Kind | None
    rights: Rights | None
    path: Path | None
    subjects: tuple[frozenset[str], ...]
    """Each whole way to say what it is for: by its name, its description, its path, or the path's last part."""
    words: frozenset[str]


def bare_name(text: str) -> str:
    """The name in "el grupo «VPN-Usuarios»"."""
    return _CALLED_A_GROUP.sub("", text.strip()).strip(" \"'«»“”.")


def _name_tag(name: str) -> str:
    return "name:" + " ".join(folded_words(name.replace("_", " ")))


def group_meaning(group: Group) -> GroupMeaning:
    described = read_wording(group.description)
    named = read_group_name(group.name, described.kind)
    disagree = described.rights and named.rights and described.rights != named.rights
    rights = "other" if disagree else described.rights or named.rights
    kind = named.kind
    if not described.kind and kind in (None, "list"):
        # "DL" also stands for a domain-local group, and a list has no levels.
        kind = "folder" if rights else kind or ("list" if group.mail else None)
    subjects = _subjects(named, described, group.description)
    words = named.subject | described.subject | {_name_tag(group.name), f"kind:{kind}"}
    return GroupMeaning(group.dn, kind, rights, described.path, subjects, words)


def _subjects(named: Wording, described: Wording, description: str) -> tuple[frozenset[str], ...]:
    if not (described.path and described.path.parts):
        first_clause = read_wording(_CLAUSE_END.split(description)[0]).subject
        return (named.subject, *filter(None, [first_clause, described.subject]))
    whole, last = described.path.words, frozenset(described.path.parts[-1])
    names_a_parent = named.subject < whole and not last <= named.subject
    return (whole, last) if names_a_parent else (whole, last, named.subject)


def choose_group(text: str, level: Level | None, index: WordIndex[GroupMeaning]) -> Shortlist:
    asked = read_request(text)
    if len(asked.subject) > MOST_WORDS:
        return Shortlist()
    fitting = index.with_all(asked.subject or [f"kind:{asked.kind or ''}"])
    if named := _named(text, index):
        return _choose_named(text, named, fitting, level)
    same_kind = [group for group in fitting if asked.kind in (None, group.kind)]
    exact = [group for group in same_kind if _is_exact(asked, group)]
    wanted = level or asked.rights
    at_level = [group for group in exact if _gives(group, wanted)]
    is_contradictory = level and asked.rights and level != asked.rights
    # "La VPN" names nothing, so it is sure only where there is just one.
    is_specific = asked.subject or asked.path or (asked.kind == "vpn" and len(same_kind) == 1)
    if len(at_level) == 1 and is_specific and not is_contradictory and at_level[0].rights != "other":
        return sure_of(at_level[0])
    return in_doubt([*at_level, *exact] or same_kind or fitting or index.near(asked.subject))


def _named(text: str, index: WordIndex[GroupMeaning]) -> list[GroupMeaning]:
    """The groups whose very name the text is. A path is no name."""
    if re.search(r"[\\:]", text):
        return []
    return index.with_all([_name_tag(text)]) or index.with_all([_name_tag(bare_name(text))])


def _choose_named(text: str, named: list[GroupMeaning], fitting: list[GroupMeaning], level: Level | None) -> Shortlist:
    # "Ventas" in a form's box may be the group of that name, or the folder or the list of Ventas.
    is_plain = re.fullmatch(r"[a-z ]+", fold(text).strip()) and not _CALLED_A_GROUP.search(text.strip())
    asked = read_request(text)
    rivals = [group for group in fitting if is_plain and group not in named and _is_rival(asked, group)]
    is_other_level = level and named[0].rights not in (None, level)
    if len(named) == 1 and not rivals and not is_other_level:
        return sure_of(named[0])
    return in_doubt([*named, *rivals, *fitting])


def _is_rival(asked: Wording, group: GroupMeaning) -> bool:
    return asked.kind in (None, group.kind) and _is_exact(asked, group) and _gives(group, asked.rights)


def _is_exact(asked: Wording, group: GroupMeaning) -> bool:
    if asked.path and group.path:
        return asked.path == group.path and asked.subject == asked.path.words
    return asked.subject in group.subjects


def _gives(group: GroupMeaning, wanted: Rights | None) -> bool:
    """A folder's group that states no level may well allow writing, so it does not do for reading only."""
    if wanted is None or group.rights == wanted:
        return True
    return group.rights is None and (group.kind != "folder" or wanted == "write")
