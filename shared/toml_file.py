"""Reading the files that operators write, so that every mistake names the file, the key and the cause."""

import re
import tomllib
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from shared.errors import SetupError

Model = TypeVar("Model", bound=BaseModel)


class StrictConfig(BaseModel):
    """A TOML table. A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)


def host_and_port(listen: str) -> tuple[str, int]:
    host, _, port = listen.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("must be host:port, such as 127.0.0.1:8081")
    return host.strip("[]"), int(port)


def _listen(value: str) -> str:
    host_and_port(value)
    return value


Listen = Annotated[str, AfterValidator(_listen)]


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise SetupError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path}: not valid TOML: {error}{_pasted_sign(text, error)}") from None


def _pasted_sign(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Text from a web page or a word processor brings spaces and quotes that look like the plain ones."""
    place = re.search(r"line (\d+), column (\d+)", str(error))
    sign = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    if sign.isascii() or sign.isalnum():
        return ""
    return f"; the character there is a {unicodedata.name(sign, 'control code').lower()}, so type it again"


def is_present(path: Path) -> bool:
    """Whether an optional file is there. One whose name Notepad or Caps Lock has changed is a mistake."""
    if path.exists():
        return True
    with suppress(OSError):
        for other in path.parent.iterdir():
            if other.name != path.name and other.name.lower().removesuffix(".txt") == path.name:
                raise SetupError(f"{other}: would not be read; its name must be {path.name}")
    return False


def mistakes(error: ValidationError) -> list[tuple[str, str]]:
    """Each wrong key with its cause. Values are left out, since one may be a secret."""
    plainer = {"extra_forbidden": "no such key", "missing": "is required"}
    return [
        (".".join(map(str, each["loc"])), plainer.get(each["type"], each["msg"].removeprefix("Value error, ")))
        for each in error.errors()
    ]


def load(model: type[Model], path: Path, **given: Any) -> Model:
    """Read a TOML file as `model`. `given` holds the fields that come from elsewhere, such as the file's name."""
    try:
        return model.model_validate({**read_toml(path), **given})
    except ValidationError as error:
        lines = (": ".join(filter(None, (str(path), key, cause))) for key, cause in mistakes(error))
        raise SetupError("\n".join(lines)) from None
