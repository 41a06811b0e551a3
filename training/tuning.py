"""Fine-tuning the pretrained model on the examples, and saving it for ONNX Runtime."""

import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from judgement.offline.bearing import LABELS
from judgement.offline.transformer.network import ENCODER, HEAD, WINDOW, runtime
from judgement.offline.transformer.vocabulary import MASK, PADDING, START, VOCABULARY
from judgement.sentences.roles import OBJECTIONS
from training.examples import Example
from training.layers import Encoder, Heads
from training.lines import Roles
from training.meanings import teacher
from training.vocabulary import scored_tokens

PROCESSES, BATCH_TOKENS = 2, 1200
PRETRAINED_RATE, NEW_RATE, DECAY = 0.00017, 0.001, 0.02
WARMING = 0.08
"""The share of the training in which the rates rise."""
HIDDEN_TOKENS = 0.1
"""The share that each step does not see, so that no verdict comes to rest on one word."""
OBJECTION, EVEN_SHARE = 2, 0.35
"""A text's objections weigh this much in all. A share is spread evenly, and the rest goes to those most like one."""
RIVAL, CHOICE, UNCOVERED = 0.1, 2, 0.1
"""The weights of a clause beside a wrong runbook, of choosing the right runbook, and of choosing none without it."""


class Modules(NamedTuple):
    encoder: Encoder
    head: Heads


def tuned(draw: Callable[[], list[Example]], epochs: int) -> Modules:
    """`draw` gives the examples for one pass.

    Two processes take turns at the batches, and change the same weights with no lock. That is nearly twice as fast as
    one, which two threads are not. So no two trainings come out quite alike.
    """
    torch.manual_seed(0)
    torch.set_num_threads(1)
    first = draw()[0]
    modules = Modules(_pretrained(first).share_memory(), Heads(first.views[0].relations.shape[1]).share_memory())
    torch.multiprocessing.start_processes(_descend, (modules, draw, epochs), PROCESSES, start_method="fork")
    return Modules(modules.encoder.eval(), modules.head.eval())


def _descend(process: int, modules: Modules, draw: Callable[[], list[Example]], epochs: int) -> None:
    random, (encoder, head) = Random(0), modules
    old = [encoder.places, *encoder.norm.parameters(), *encoder.layers.parameters(), *encoder.words.parameters()]
    new = [*encoder.state.parameters(), *encoder.near.parameters(), *head.parameters()]
    optimiser = torch.optim.AdamW([{"params": old}, {"params": new}], weight_decay=DECAY, fused=True)
    for epoch in range(epochs):
        batches = list(_batches(draw(), random))
        random.shuffle(batches)
        own, total = batches[process::PROCESSES], 0.0
        for at, batch in enumerate(own):
            progress = (epoch + at / len(own)) / epochs
            for group, rate in zip(optimiser.param_groups, (PRETRAINED_RATE, NEW_RATE), strict=True):
                group["lr"] = rate * min(progress / WARMING, 1 - progress)
            loss = _loss(modules, batch)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_([*old, *new], 1)
            optimiser.step()
            total += loss.item()
        print(f"Pass {epoch + 1} of {epochs}: loss {total / len(own):.3f}", flush=True)


def save(modules: Modules, example: Example, folder: Path) -> None:
    """The encoder's weights are rounded to whole bytes, which makes it a quarter of the size and faster."""
    runtime()
    from onnxruntime.quantization import quantize_dynamic

    read = _encoder_inputs([example])
    weighed = _head_inputs(modules.encoder(**read).detach(), [example._replace(views=example.views[:1])])
    _export(modules.head, weighed, ["chances", "fit"], folder / HEAD)
    with tempfile.NamedTemporaryFile(suffix=".onnx") as exact:
        _export(modules.encoder, read, ["states"], Path(exact.name))
        # With the full range, older processors overflow, and would read a case differently.
        quantize_dynamic(exact.name, folder / ENCODER, per_channel=True, reduce_range=True)


def _export(module: torch.nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    lengths = {name: {1: f"{name}_length"} for name in (*inputs, *outputs) if name not in ("likeness", "fit")}
    names: dict[str, Any] = {"input_names": list(inputs), "output_names": outputs, "dynamic_axes": lengths}
    torch.onnx.export(module, tuple(inputs.values()), path, opset_version=18, dynamo=False, **names)


def _pretrained(example: Example) -> Encoder:
    model = teacher()
    rows = {token: row for row, (token, _) in enumerate(scored_tokens(model))}
    kept = [rows[token] for token, _ in json.loads(VOCABULARY.read_bytes())["model"]["vocab"]]
    return Encoder(load_file(model.weights), kept, example.words.shape[1])


def _batches(examples: Sequence[Example], random: Random) -> Iterator[list[Example]]:
    """Examples of about one length go together, so that little time goes to padding."""
    fitting = (each for each in examples if len(each.tokens) <= WINDOW)
    batch: list[Example] = []
    for example in sorted(fitting, key=lambda each: len(each.tokens) + random.uniform(0, 6)):
        batch.append(example)
        if len(batch) * len(example.tokens) >= BATCH_TOKENS:
            yield batch
            batch = []


def _padded(arrays: Sequence[Any], value: int = 0) -> Tensor:
    return pad_sequence([torch.from_numpy(each) for each in arrays], batch_first=True, padding_value=value)


def _encoder_inputs(batch: Sequence[Example]) -> dict[str, Tensor]:
    return {
        "tokens": pad(_padded([each.tokens for each in batch], PADDING), (1, 0), value=START),
        "words": pad(_padded([each.words for each in batch]), (0, 0, 1, 0)),
    }


def _head_inputs(states: Tensor, batch: Sequence[Example]) -> dict[str, Tensor]:
    """A row for each view of each example."""
    views = [view for each in batch for view in each.views]
    example_of = torch.tensor([at for at, each in enumerate(batch) for _ in each.views])
    return {
        "states": states[:, 1:].index_select(0, example_of),
        "relations": _padded([each.relations for each in views]),
        "clause_of": _padded([each.clause_of for each in batch], -1)[example_of],
        "runbook": _padded([each.runbook for each in views]),
        "likeness": torch.tensor([each.likeness for each in views], dtype=torch.float32),
    }


def _loss(modules: Modules, batch: Sequence[Example]) -> Tensor:
    read = _encoder_inputs(batch)
    is_hidden = (torch.rand(read["tokens"].shape) < HIDDEN_TOKENS) & (read["tokens"] > MASK)
    is_unknown = is_hidden & (torch.rand(is_hidden.shape) < 0.5)
    states = modules.encoder(read["tokens"].masked_fill(is_hidden, MASK), read["words"] * ~is_unknown[..., None])
    loss = torch.tensor(0.0)
    for chances, fits in modules.head.apart(*_head_inputs(states, batch).values()):
        choices = zip(fits.split([len(each.views) for each in batch]), batch, strict=True)
        of_choices = sum(_loss_of_choice(fit, example) for fit, example in choices if len(fit) > 1)
        loss = loss + _loss_of_labels(chances, batch) + CHOICE * of_choices
    return loss / (BATCH_TOKENS / 8)


def _loss_of_choice(fits: Tensor, example: Example) -> Tensor:
    """A zero stands for no runbook, which is the right choice when the example's own is taken away."""
    among_all, among_rivals = (-pad(each, (0, 1)).log_softmax(0) for each in (fits, fits[1:]))
    return among_all[0] + UNCOVERED * among_rivals[-1] if example.is_covered else among_all[-1]


def _loss_of_labels(chances: Tensor, batch: Sequence[Example]) -> Tensor:
    """Whether a clause objects matters more than just what it does, so each is learned apart."""
    views = [view for each in batch for view in each.views]
    allowed = _padded([np.array([_allowed(roles) for roles in each.roles]) for each in views])
    is_there = allowed[:, :, 0].any(dim=-1)
    losses = -chances[:, :, None].masked_fill(~allowed, -1e4).logsumexp(dim=-1) * is_there[..., None]
    objects = (is_there & ~allowed[:, :, 0, 0]).float()

    def shares(values: Tensor) -> Tensor:
        return values / values.sum(dim=1, keepdim=True).clamp(min=1e-9)

    # An objection may span several clauses, of which only one tells.
    likeliest = shares(objects * torch.exp(-losses[..., 0].detach()))
    weights = 1 - objects + OBJECTION * (EVEN_SHARE * shares(objects) + (1 - EVEN_SHARE) * likeliest)
    by_view = torch.tensor([RIVAL if at else 1 for each in batch for at in range(len(each.views))])
    return (losses.sum(dim=-1) * weights * by_view[:, None]).sum()


@cache
def _allowed(roles: Roles) -> list[list[bool]]:
    """The labels that are on the right side, and those that are right."""
    sides = {role in OBJECTIONS for role in roles}
    return [[(each in OBJECTIONS) in sides for each in LABELS], [each in roles for each in LABELS]]
