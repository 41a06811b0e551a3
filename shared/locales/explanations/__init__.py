"""Why the gateway refused or stopped a request. The desk's note quotes it, so it is told in the desk's language."""

from shared.locales.phrasebook import EXPLANATIONS

phrases = EXPLANATIONS.phrases


class Explanation:
    """A phrase with its values, for code that does not know who will read it. As a string it is in English."""

    def __init__(self, key: str, /, **values: object) -> None:
        self._key, self._values = key, values

    def text(self, language: str) -> str:
        """In English if the language has no file."""
        return phrases(language if language in EXPLANATIONS.languages() else "en")[self._key].format(**self._values)

    def __str__(self) -> str:
        return self.text("en")


def error_text(error: Exception, language: str) -> str:
    """The error's message: in this language if it was raised with an Explanation, and otherwise as it is."""
    message = error.args[0] if error.args else None
    return message.text(language) if isinstance(message, Explanation) else str(error)
