"""A mail as it goes on the wire, and the making harmless of other people's words in it."""

import re
import unicodedata
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid, parseaddr
from typing import NamedTuple

_ADDRESS = re.compile(r"[\w.!#$%&'*+/^`{|}~=-]+@[A-Za-z0-9][A-Za-z0-9.-]*", re.ASCII)
# Mail programs make links of addresses with a scheme, of bare host names, and of paths to a file server.
_SCHEME = re.compile(r":(?=//)|(?<=\w\w):(?=[^\s\d])")
_DOT_IN_A_NAME = re.compile(r"(?<=\S)[.。](?=\w)")


class Letter(NamedTuple):
    subject: str
    body: str
    language: str


def is_address(text: str) -> bool:
    """Whether `text` is exactly one plain address."""
    return len(text) <= 254 and "=?" not in text and bool(_ADDRESS.fullmatch(text))


def one_line(text: str, most: int) -> str:
    """`text` with no line break and no invisible character, cut to `most` characters."""
    spaced = " ".join(text[: most * 4].split())
    visible = "".join(each for each in spaced if not unicodedata.category(each).startswith("C"))
    return visible if len(visible) <= most else visible[: most - 1] + "…"


def without_links(text: str, most: int = 200) -> str:
    """`text` on one line, still readable, with nothing in it that a mail program would make a link of."""
    plain = unicodedata.normalize("NFKC", one_line(text, most))
    return re.sub(r"\\{2,}", r"[\\]", _DOT_IN_A_NAME.sub("[.]", _SCHEME.sub("[:]", plain)))


def encode(letter: Letter, sender: str, recipient: str) -> bytes:
    message = EmailMessage(policy=SMTP.clone(cte_type="7bit"))
    message["From"], message["To"] = sender, recipient
    # A mail program would decode what follows "=?", and could show anything.
    message["Subject"] = one_line(letter.subject, 200).replace("=?", "= ?")
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=parseaddr(sender)[1].rpartition("@")[2])
    # An absence notice in reply would quote the link, perhaps to the desk's own mailbox.
    message["Auto-Submitted"] = "auto-generated"
    message["X-Auto-Response-Suppress"] = "All"
    message.set_content(letter.body, cte="quoted-printable")
    message["Content-Language"] = letter.language
    return message.as_bytes()
