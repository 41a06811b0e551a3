"""Loading the model, if one is set. Without one, none of the extra's packages is imported."""

from typing import TYPE_CHECKING

from learning.embeddings.model import find_model

if TYPE_CHECKING:
    from learning.embeddings.encoder import Encoder


def load_encoder(name: str | None) -> "Encoder | None":
    """Raises SetupError if the extra or the model is missing."""
    if not (model := find_model(name)):
        return None
    from learning.embeddings.encoder import Encoder

    return Encoder(model)
