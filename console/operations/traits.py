"""What the fleet has found out about the desk, for an operator to read."""

from typing import Literal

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

    def adjustments(self) -> list[str]:
        """What changes the fleet's writes, or what it reads of a case."""
        corrections = [f"{each.describe()}, since {each.refusal}" for each in self.traits.corrections]
        return corrections + [f"`{key}` is the same in every case, so it is not read." for key in self.boilerplate]

    def observations(self) -> list[str]:
        traits = self.traits
        found = [f"A case that the fleet holds is shown as assigned to {self.identity}."] if self.identity else []
        found += ["A case's log does not say which agent acted."] if traits.anonymous_log else []
        found += ["A reply can leave the version of its case as it was."] if traits.replies_uncounted else []
        if traits.detail_shows_notes is False:
            found.append("A case's detail leaves out internal notes, so `comments` is read too.")
        found += [f"A release keeps the state {state}." for state in sorted(traits.release_keeps)]
        return found + [f"Priority {number} is {name}." for number, name in traits.priorities.items()]


def read_traits(redis: Redis) -> TraitsSummary:
    desk_traits = LearnedTraits(redis)
    return TraitsSummary(
        identity=desk_traits.identity(), traits=desk_traits.traits(), boilerplate=tuple(desk_traits.boilerplate_keys())
    )
