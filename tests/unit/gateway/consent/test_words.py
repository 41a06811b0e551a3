from string import Formatter
from typing import get_args

import pytest

from console.web.links.client import Trouble
from gateway.consent.terms import Action
from shared.locales.consent import LANGUAGES, best_language, phrases


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_the_same_keys_and_placeholders(language):
    def shape(language):
        return {
            key: {part[1] for part in Formatter().parse(text) if part[1]} for key, text in phrases(language).items()
        }

    assert shape(language) == shape("en")


def test_every_change_and_trouble_has_words():
    needed = [f"change.{each}" for each in get_args(Action)] + [f"trouble.{each}.text" for each in get_args(Trouble)]
    assert set(needed) <= set(phrases("en"))


@pytest.mark.parametrize(
    ("directory", "browser", "language"),
    [
        ("pt-BR", "en", "pt"),
        ("EN_us", "pt", "en"),
        ("de", "fr-CH, en;q=0.5, pt;q=0.8", "pt"),
        (None, "en;q=0, *", "es"),
        ("", ";;q=x,,", "es"),
    ],
)
def test_the_directory_comes_before_the_browser_and_the_browser_before_the_desk(directory, browser, language):
    assert best_language(directory, browser, "es") == language
