"""The shipped weights are made from the data files, and must be made again when those change."""

import numpy as np
import pytest

from judgement.offline.bearing import shipped
from judgement.offline.network import Batch, Input, forward, softmax
from judgement.sentences.classifier import Classifier
from judgement.sentences.reading import OBJECTION_WEIGHTS, read
from judgement.sentences.roles import Role
from judgement.sentences.training import digest, labelled_clauses, objection_examples
from training import tickets
from training.descent import Example, Shape, backward, fit


def test_the_clause_weights_are_those_of_the_data_files():
    weights = Classifier.load(OBJECTION_WEIGHTS)

    assert weights.digest == digest(objection_examples(labelled_clauses())), "python -m judgement.sentences.training"


def test_the_transformer_and_the_case_model_are_those_of_the_tickets():
    assert shipped().case.digest == tickets.digest(), "python -m training.clauses"


def test_each_clause_of_a_ticket_takes_the_role_of_its_mark():
    marked = "Hola, hoy [no imprime] y {damage: se mojó}. Gracias"

    roles = tickets.roles_of(read(tickets.unmarked(marked)), marked)

    assert roles == [Role.CONTEXT, Role.FAULT, Role.DAMAGE, Role.CONTEXT]


def test_the_slopes_of_training_are_those_that_a_small_change_of_each_weight_shows():
    random = np.random.default_rng(0)

    def clause(length):
        return Input(random.normal(size=(length, 5)), random.integers(1, 9, (length, 2)), random.normal(size=3))

    texts = [[clause(3), clause(2), clause(4)], [clause(2)]]
    example = Example(clause(2), 0)
    shapes = fit(lambda _: [example], Shape(token=2, signs=6, clause=4, labels=3), epochs=0, seed=0)
    weights = {name: random.normal(0, 0.5, each.shape) for name, each in shapes.items()}
    batch, kept = Batch(texts), np.ones((4, 15))
    layers = forward(weights, batch, kept)

    slopes, rows = backward(weights, batch, layers, kept, softmax(layers.scores) - [1, 0, 0])

    def loss(changed):
        return -np.log(softmax(forward(weights | changed, batch, kept).scores)[:, 0]).sum()

    for name, slope in slopes.items():
        step, nudge = random.normal(0, 1e-7, slope.shape), np.zeros_like(weights[name])
        nudge[rows if name == "tokens" else slice(None)] = step
        assert loss({name: weights[name] + nudge}) - loss({}) == pytest.approx((slope * step).sum(), rel=1e-3), name
