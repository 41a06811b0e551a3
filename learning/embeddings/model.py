"""Finding the model that `learning.embeddings` names. Nothing here loads it, or needs NumPy."""

import hashlib
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError

from shared import network
from shared.errors import SetupError
from shared.frozen_model import FrozenModel
from shared.toml_file import mistakes

Part = TypeVar("Part")

PACKAGES = ("huggingface_hub", "safetensors")
WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
_CONFIG, _MODULES, _POOLING = "config.json", "modules.json", "1_Pooling/config.json"
_STEPS = {"Transformer", "Pooling", "Normalize"}
_SUPPORTED = "Only sentence-transformers models with a BERT encoder and mean pooling are supported."


class BertConfig(FrozenModel):
    """The part of `config.json` that decides the computation."""

    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    position_embedding_type: Literal["absolute"] = "absolute"
    num_attention_heads: int
    num_hidden_layers: int
    max_position_embeddings: int
    layer_norm_eps: float


class _Module(FrozenModel):
    type: str


@dataclass(frozen=True)
class Model:
    name: str
    config: BertConfig
    weights: Path
    tokenizer: Path
    digest: str
    """Of its files. Vectors are compared only with those of the same digest, whatever the name."""


def find_model(name: str | None) -> Model | None:
    """The model in the folder `name`, or else the Hugging Face model of that name. None when no name is set."""
    if not name:
        return None
    if not all(map(find_spec, PACKAGES)):
        raise model_error(name, "needs the `embeddings` extra. Install it with `scripts/setup --extra embeddings`.")
    # The small files first, so that a model of another kind is refused before its weights are downloaded.
    config = _parsed(name, _CONFIG, TypeAdapter(BertConfig))
    _check_steps(name)
    weights, tokenizer = _file(name, WEIGHTS), _file(name, TOKENIZER)
    digest = hashlib.sha256(config.model_dump_json().encode())
    try:
        for path in (weights, tokenizer):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise model_error(name, f"cannot be read ({error.strerror}).") from None
    return Model(name, config, weights, tokenizer, digest.hexdigest()[:16])


def model_error(name: str, cause: str) -> SetupError:
    return SetupError(f"learning.embeddings: {name}: {cause}")


def _check_steps(name: str) -> None:
    steps = {each.type.rpartition(".")[2] for each in _parsed(name, _MODULES, TypeAdapter(list[_Module]))}
    if others := steps - _STEPS:
        raise model_error(name, f"it has a {min(others)} layer. {_SUPPORTED}")
    pooling = _parsed(name, _POOLING, TypeAdapter(dict[str, Any]))
    # sentence-transformers has written this both as one flag for each mode and as the mode's name.
    modes = [key for key, value in pooling.items() if key.startswith("pooling_mode_") and value]
    if modes != ["pooling_mode_mean_tokens"] and pooling.get("pooling_mode") != "mean":
        raise model_error(name, f"it does not take the mean of its tokens. {_SUPPORTED}")


def _parsed(name: str, file: str, kind: TypeAdapter[Part]) -> Part:
    try:
        return kind.validate_json(_file(name, file).read_bytes())
    except OSError as error:
        raise model_error(name, f"{file}: {error.strerror}.") from None
    except ValidationError as error:
        key, cause = mistakes(error)[0]
        raise model_error(name, f"{file}: {key or 'the file'}: {cause}. {_SUPPORTED}") from None


def _file(name: str, file: str) -> Path:
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not (folder / file).is_file():
            raise model_error(name, f"the folder has no {file}.")
        return folder / file
    if name.startswith((".", "/", "~")):
        raise model_error(name, "no such folder.")
    return _downloaded(name, file)


def _downloaded(name: str, file: str) -> Path:
    """A copy in the cache is used without asking the hub, so that a start needs no network and the model stays put."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    network.share_with_libraries()
    repository = name if "/" in name else f"sentence-transformers/{name}"  # As that library reads a bare name.
    try:
        cached = try_to_load_from_cache(repository, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, file))
    except Exception as error:  # The hub's errors, and its HTTP client's, share no base class.
        cause = f"it is no folder here, and its {file} could not be downloaded ({type(error).__name__})."
        raise model_error(name, f"{cause} Check the name and the network, or give a folder.") from None
