"""The shipped weights are made from the data files, and must be made again when those change."""

from judgement.sentences.classifier import Classifier
from judgement.sentences.reading import OBJECTION_WEIGHTS, harmless_words
from judgement.sentences.training import digest, labelled_clauses, objection_examples, words_that_pass


def test_the_clause_weights_are_those_of_the_data_files():
    shipped = Classifier.load(OBJECTION_WEIGHTS)

    assert shipped.digest == digest(objection_examples(labelled_clauses())), "python -m judgement.sentences.training"


def test_the_harmless_words_are_those_of_the_data_files():
    assert harmless_words() == set(words_that_pass()), "python -m judgement.sentences.training"
