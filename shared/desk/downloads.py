"""The answer to `attachmentDownload`. The guide gives no shape, so it may be the file itself or an envelope."""

import base64
from email.message import EmailMessage
from typing import NamedTuple

import httpx

from shared.case import File
from shared.desk.parsing.field_map import MappedObject
from shared.errors import RunFailedError
from shared.settings.attachments import LARGEST_MEGABYTES
from shared.text.normalize import fold_name

DOWNLOAD = "attachmentDownload"
DOWNLOAD_LIMIT = LARGEST_MEGABYTES * 1_400_000
"""In bytes, with room for base64."""


class Download(NamedTuple):
    name: str
    data: bytes

    def is_of(self, file: File) -> bool:
        """The guide does not say whose Id the operation takes, so a desk may answer with another case's file."""
        if file.size is None:
            return bool(self.name) and fold_name(self.name) == fold_name(file.name)
        is_in_kilobytes = abs(file.size - len(self.data) / 1024) <= 1 and fold_name(self.name) == fold_name(file.name)
        return file.size == len(self.data) or is_in_kilobytes


def bare_file(response: httpx.Response, body: bytearray) -> Download | None:
    """None if the answer is an envelope, or a page from something on the way."""
    disposition, kind = (response.headers.get(name, "") for name in ("Content-Disposition", "Content-Type"))
    if response.status_code != 200 or not (disposition or (kind and "json" not in kind and "html" not in kind)):
        return None
    headers = EmailMessage()
    headers["Content-Disposition"] = disposition or "inline"
    return Download(headers.get_filename(""), bytes(body))


def unwrapped(facts: MappedObject) -> Download:
    content = next((each for each in facts.values("attachment_content") if isinstance(each, str)), None)
    if content is None:
        raise RunFailedError("the answer holds no `attachment_content`")
    try:
        data = base64.b64decode("".join(content.split()), validate=True)
    except ValueError:
        data = content.encode(errors="replace")
    return Download(facts.name("attachment_name"), data)
