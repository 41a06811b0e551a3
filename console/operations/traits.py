"""What the fleet has found out about the desk, for an operator to read."""

from typing import Literal

from console.words import ENGLISH, Words
from shared.frozen_model import FrozenModel
from shared.store.connection import Redis
from shared.store.fleet.desk_traits import LearnedTraits
from shared.traits import DeskTraits

HOW_TO_CLEAR = "`kleefleet traits --clear` has it all found out again."


class TraitsSummary(FrozenModel):
    format: Literal[1] = 1
    identity: str | None
    """The technician that a case shows while the fleet holds it: "" for none, None while unknown."""
    traits: DeskTraits
    boilerplate: tuple[str, ...]
    """The keys of `user_content` whose text is the same in every case."""

    def adjustments(self, say: Words = ENGLISH) -> list[str]:
        """What changes the fleet's writes, or what it reads of a case."""
        corrections = [
            say(f"trait.{each.remedy}", **each.model_dump() | {"value": str(each.value)})
            for each in self.traits.corrections
        ]
        return corrections + [say("trait.boilerplate", name=key) for key in self.boilerplate]

    def observations(self, say: Words = ENGLISH) -> list[str]:
        traits = self.traits
        found = [say("trait.identity", name=self.identity)] if self.identity else []
        found += [say("trait.anonymous_log")] if traits.anonymous_log else []
        found += [say("trait.replies_uncounted")] if traits.replies_uncounted else []
        found += [say("trait.hides_notes")] if traits.detail_shows_notes is False else []
        found += [say("trait.release_keeps", state=say.reason(state)) for state in sorted(traits.release_keeps)]
        return found + [say("trait.priority", number=number, name=name) for number, name in traits.priorities.items()]


def read_traits(redis: Redis) -> TraitsSummary:
    desk_traits = LearnedTraits(redis)
    return TraitsSummary(
        identity=desk_traits.identity(), traits=desk_traits.traits(), boilerplate=tuple(desk_traits.boilerplate_keys())
    )
