"""The transformer, in PyTorch. `judgement.offline.transformer.network` runs what is exported from here.

Beside it runs a small network that sees only the nearest words. Each has a head and a loss of its own. They err in
different places, so their mean errs less than either.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, relu

from judgement.offline.bearing import LABELS
from judgement.offline.transformer.network import WINDOW
from judgement.offline.transformer.vocabulary import PADDING
from judgement.sentences.meanings import SIZE

LAYERS = 6
"""The first so many of the pretrained model's twelve. Each adds to the time for every case."""
WIDTH, HEADS = 384, 12
STATE, SIGNS, CLAUSE = 160, 192, 160
"""How many numbers stand for a token once it is read, for that token beside a runbook, and for a clause."""
NEAR_TOKEN, NEAR_SAY = 32, 0.4
"""The size of the small network's own token vectors, and its share of the mean."""
HIDDEN_SIGNS = 0.15


class Encoder(nn.Module):
    """From tokens to their states: the transformer's, the small network's, and the plain vector of the word."""

    def __init__(self, pretrained: Mapping[str, Tensor], rows: list[int], word_size: int) -> None:
        super().__init__()
        # It is not trained, so that a word which no ticket has stays beside its synonyms and translations.
        self.table = nn.Embedding.from_pretrained(pretrained["embeddings.word_embeddings.weight"][rows])
        places = pretrained["embeddings.position_embeddings.weight"][: WINDOW + 1]
        self.places = nn.Parameter(places + pretrained["embeddings.token_type_embeddings.weight"][0])
        self.norm = _norm(pretrained, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(_Layer(pretrained, f"encoder.layer.{at}") for at in range(LAYERS))
        self.words, self.state = nn.Linear(word_size, WIDTH, bias=False), nn.Linear(WIDTH, STATE)
        nn.init.zeros_(self.words.weight)
        self.near = _Near(len(rows), word_size)

    def forward(self, tokens: Tensor, words: Tensor) -> Tensor:
        states = self.norm(self.table(tokens) + self.places[: tokens.shape[1]]) + self.words(words)
        with torch.autocast("cpu", enabled=self.training):
            states = states.bfloat16() if self.training else states
            penalty = -1e4 * (tokens == PADDING)[:, None, None, :].to(states.dtype)
            for layer in self.layers:
                states = layer(states, penalty)
        return torch.cat([self.state(states.float()), self.near(tokens, words), words[..., :SIZE]], dim=-1)


class _Near(nn.Module):
    """Reads each token beside the two on either side."""

    def __init__(self, tokens: int, word_size: int) -> None:
        super().__init__()
        self.table = nn.Embedding.from_pretrained(torch.zeros(tokens, NEAR_TOKEN), freeze=False, padding_idx=PADDING)
        self.first = nn.Conv1d(NEAR_TOKEN + word_size, STATE, kernel_size=3, padding=1)
        self.second = nn.Conv1d(STATE, STATE, kernel_size=3, padding=1)

    def forward(self, tokens: Tensor, words: Tensor) -> Tensor:
        # The scale brings a vector's components to about the size of the other numbers.
        given = 3 * torch.cat([self.table(tokens), words], dim=-1).transpose(1, 2)
        signs = relu(self.first(given)) * (tokens != PADDING)[:, None].float()
        return (signs + self.second(signs)).transpose(1, 2)


class _Layer(nn.Module):
    def __init__(self, pretrained: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        self.asking = _linear(pretrained, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        self.answer = _linear(pretrained, f"{name}.attention.output.dense")
        self.widen = _linear(pretrained, f"{name}.intermediate.dense")
        self.narrow = _linear(pretrained, f"{name}.output.dense")
        self.first_norm = _norm(pretrained, f"{name}.attention.output.LayerNorm")
        self.last_norm = _norm(pretrained, f"{name}.output.LayerNorm")

    def forward(self, states: Tensor, penalty: Tensor) -> Tensor:
        by_head = self.asking(states).view(states.shape[0], -1, 3, HEADS, WIDTH // HEADS)
        query, key, value = by_head.permute(2, 0, 3, 1, 4).unbind()
        # On a CPU, PyTorch's own attention is several times slower to train.
        attended = (query @ key.transpose(2, 3) / (WIDTH // HEADS) ** 0.5 + penalty).softmax(dim=-1) @ value
        states = self.first_norm(states + self.answer(attended.transpose(1, 2).flatten(2)))
        return self.last_norm(states + self.narrow(gelu(self.widen(states))))


class Heads(nn.Module):
    def __init__(self, relation_size: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(_Head(relation_size) for _ in range(2))

    def apart(self, states: Tensor, *others: Tensor) -> list[tuple[Tensor, Tensor]]:
        *read, plain = states.split([STATE, STATE, SIZE], dim=-1)
        return [head(own, plain, *others) for head, own in zip(self.members, read, strict=True)]

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        (chances, fit), (near_chances, near_fit) = self.apart(*inputs)
        return chances.lerp(near_chances, NEAR_SAY).log_softmax(dim=-1), fit.lerp(near_fit, NEAR_SAY)


class _Head(nn.Module):
    """From a passage's states and one runbook to the log-chances of each clause's labels, and the runbook's fit."""

    def __init__(self, relation_size: int) -> None:
        super().__init__()
        self.query, self.value = nn.Linear(STATE, SIZE), nn.Linear(SIZE, STATE)
        self.sharpness = nn.Parameter(torch.tensor(6.0))
        self.signs = nn.Linear(3 * STATE, SIGNS)
        self.relations = nn.Linear(relation_size, SIGNS, bias=False)
        self.clause = nn.Sequential(nn.Dropout(HIDDEN_SIGNS), nn.Linear(2 * SIGNS, CLAUSE), nn.ReLU())
        self.context, self.labels = nn.Linear(4 * CLAUSE, CLAUSE), nn.Linear(CLAUSE, len(LABELS))
        self.fit = nn.Sequential(nn.Linear(CLAUSE + 1, CLAUSE), nn.ReLU(), nn.Linear(CLAUSE, 1))
        self.trust_in_likeness = nn.Parameter(torch.tensor(6.0))

    def forward(
        self, read: Tensor, plain: Tensor, relations: Tensor, clause_of: Tensor, runbook: Tensor, likeness: Tensor
    ) -> tuple[Tensor, Tensor]:
        """A token that is only padding has a `clause_of` of -1."""
        matched = self.value(self._nearest_wording(self.query(read) + self.sharpness * plain, runbook))
        signs = relu(self.signs(torch.cat([read, matched, read * matched], dim=-1)) + self.relations(relations))
        strongest, mean, is_there = _by_clause(signs, clause_of)
        alone = self.clause(torch.cat([strongest, mean], dim=-1)) * is_there
        edge = torch.zeros_like(alone[:, :1])
        previous, following = torch.cat([edge, alone[:, :-1]], dim=1), torch.cat([alone[:, 1:], edge], dim=1)
        whole = alone.amax(dim=1, keepdim=True)
        in_context = alone + relu(self.context(torch.cat([alone, previous, following, whole.expand_as(alone)], dim=-1)))
        fit = self.fit(torch.cat([whole[:, 0], likeness[:, None]], dim=-1))[:, 0] + self.trust_in_likeness * likeness
        return self.labels(in_context).log_softmax(dim=-1), fit

    def _nearest_wording(self, queries: Tensor, runbook: Tensor) -> Tensor:
        is_padding = (runbook.abs().sum(dim=-1) == 0) & (torch.arange(runbook.shape[1]) > 0)
        penalty = -1e4 * is_padding.float()
        return (queries @ runbook.transpose(1, 2) + penalty[:, None]).softmax(dim=-1) @ runbook * 4


def _by_clause(signs: Tensor, clause_of: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each clause's strongest signs and its mean ones, and whether it is more than padding."""
    is_token, index = (clause_of >= 0)[..., None].float(), clause_of.clamp(min=0)[..., None]
    signs, zeros = signs * is_token, torch.zeros(signs.shape[0], clause_of.max() + 1, SIGNS)
    counts = zeros[..., :1].scatter_add(1, index, is_token)
    totals, powers = (zeros.scatter_add(1, index.expand_as(signs), each) for each in (signs, signs.square().square()))
    # The fourth root of this sum is near the largest of its terms.
    return (powers + 1e-4).sqrt().sqrt(), totals / counts.clamp(min=1), counts.clamp(max=1)


def _linear(pretrained: Mapping[str, Tensor], *names: str) -> nn.Linear:
    """Several of the model's that take the same input are made one, which is faster."""
    weight, bias = (torch.cat([pretrained[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


def _norm(pretrained: Mapping[str, Tensor], name: str) -> nn.LayerNorm:
    layer = nn.LayerNorm(WIDTH, eps=1e-12)
    layer.load_state_dict({part: pretrained[f"{name}.{part}"] for part in ("weight", "bias")})
    return layer
