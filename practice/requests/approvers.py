"""Plays the people who get the fleet's mail, through its real links and pages."""

from collections.abc import Callable

from practice.mail import links
from practice.mail.server import PracticeMailServer, ReceivedMail
from practice.records import DeskCase
from practice.requests.stories import Requests, RequestStory

Facts = frozenset[str]
"""All that a directory holds: `A exists`, `A disabled`, `A locked`, `A must change` and `A in GROUP`."""


class Approvers:
    def __init__(self, mail: PracticeMailServer, facts: Callable[[], Facts]) -> None:
        self.mail, self.facts = mail, facts
        self.asked: dict[int, set[str]] = {}
        """By case Id, the account of each person whose link was to an approval."""
        self.passwords: dict[int, list[tuple[str, str]]] = {}
        """By case Id, who was shown which password."""
        self.mistakes: dict[int, list[str]] = {}
        self._followed: set[str] = set()

    def read_mail(self, requests: Requests) -> None:
        """Follow each new link about these requests. One whose page cannot be shown now is tried next time."""
        for story, case in requests:
            for letter in self.mail.about(case.number):
                if letter.link and letter.link not in self._followed and self._follow(story, case, letter, letter.link):
                    self._followed.add(letter.link)

    def _follow(self, story: RequestStory, case: DeskCase, letter: ReceivedMail, link: str) -> bool:
        reader = letter.to.partition("@")[0]
        match links.look(link):
            case "approval":
                self._check_nothing_changed(story, case)
                self.asked.setdefault(case.id, set()).add(reader)
                return links.decide(link, approve=story.denial is None, reason=story.denial or "")
            case "secret":
                if not (password := links.reveal(link)):
                    return False
                self.passwords.setdefault(case.id, []).append((reader, password))
                if links.reveal(link):
                    self.mistakes.setdefault(case.id, []).append("its password was shown twice")
            case "unavailable":
                return False
        return True

    def _check_nothing_changed(self, story: RequestStory, case: DeskCase) -> None:
        facts = self.facts()
        for fact in sorted((story.gains & facts) | (story.loses - facts)):
            self.mistakes.setdefault(case.id, []).append(f"`{fact}` changed before anybody had consented")
