"""These rules name the likely reason for a flood or a flap, and the next step to take."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.functional import cached_property

from collectors.policies.causes import Cause
from collectors.policies.messages import olm
from collectors.policies.messages.clauses import Clause
from collectors.policies.messages.conflicts import explain_conflict
from collectors.policies.messages.lists import objects_named
from collectors.policies.messages.meaning import clauses_of
from collectors.policies.messages.volatile import masked


class Diagnosis(NamedTuple):
    title: str
    explanation: str
    next_step: str


@dataclass
class Evidence:
    """This holds the causes and texts of an episode's latest events, commonest meaning first."""

    causes: Counter[str]
    texts: list[str]
    enforcing: bool = False
    targets: frozenset[str] = frozenset()
    # This maps each other policy that had an episode there at the time to the objects it governs.
    neighbours: Mapping[str, set[str]] = field(default_factory=dict)

    @cached_property
    def clauses(self) -> list[Clause]:
        return [clause for text in self.texts for clause in clauses_of(text)]

    @cached_property
    def named(self) -> set[str]:
        return {name for clause in self.clauses for name in objects_named(clause)}

    @property
    def objects(self) -> set[str]:
        return self.named | self.targets

    @property
    def corrects(self) -> bool:
        return self.enforcing or any(" successfully" in text for text in self.texts)

    @property
    def conflict(self) -> tuple[str, str] | None:
        text = next((text for text in self.texts if olm.MARKER in text), None)
        return explain_conflict(clauses_of(text)) if text else None

    def mostly(self, *causes: Cause) -> bool:
        return 2 * sum(self.causes[cause] for cause in causes) >= max(self.causes.total(), 1)


def _two_policies(evidence: Evidence) -> Diagnosis | None:
    if not evidence.mostly(Cause.FLIP, Cause.RECURRING, Cause.REPEAT):
        return None
    for policy, objects in sorted(evidence.neighbours.items()):
        if shared := (evidence.named & objects) or (evidence.objects & objects):
            return Diagnosis(
                "Two policies on one object",
                f"{policy} also governs {min(shared)} and was churning at the same time. "
                "Each probably undoes what the other does.",
                "Make the two agree, or leave the object to one of them.",
            )
    return None


def _controller_fight(evidence: Evidence) -> Diagnosis | None:
    if evidence.conflict or not (
        evidence.corrects and evidence.mostly(Cause.FLIP, Cause.RECURRING)
    ):
        return None
    contested = min(evidence.named or evidence.targets, default="an object")
    return Diagnosis(
        "An enforcing policy is fighting a controller",
        f"The policy keeps correcting {contested}, and "
        "something keeps changing it back. It may look Compliant whenever you check.",
        "Find the other writer in the object's managedFields, and take the contested field out "
        "of the policy. If there is none, the API server drops a value that the policy sets.",
    )


def _olm_rewords(evidence: Evidence) -> Diagnosis | None:
    if not (evidence.mostly(Cause.REORDERED, Cause.EQUIVALENT, Cause.REPEAT) and evidence.conflict):
        return None
    return Diagnosis("OLM keeps rewording one conflict", *evidence.conflict)


def _olm_alternates(evidence: Evidence) -> Diagnosis | None:
    if not (
        evidence.mostly(Cause.RECURRING, Cause.REORDERED, Cause.EQUIVALENT) and evidence.conflict
    ):
        return None
    conflicts = dict(
        sorted(explain_conflict(clauses_of(it)) for it in evidence.texts if olm.MARKER in it)
    )
    return Diagnosis(
        "OLM reports several conflicts in turn", " ".join(conflicts), " ".join(conflicts.values())
    )


def _volatile(evidence: Evidence) -> Diagnosis | None:
    if not evidence.mostly(Cause.VOLATILE):
        return None
    kinds = " and ".join(
        sorted({kind for each in evidence.clauses for kind in masked(each.frame)[1]})
    )
    return Diagnosis(
        "A timestamp in the message" if "time" in kinds else "A passing value in the message",
        f"Only the {kinds} in it differs from one event to the next.",
        "Take that value out of the policy's customMessage, or of the rule that writes it.",
    )


def _when(cause: Cause, *words: str) -> Callable[[Evidence], Diagnosis | None]:
    return lambda evidence: Diagnosis(*words) if evidence.mostly(cause) else None


_RULES = [
    _two_policies,
    _controller_fight,
    _olm_rewords,
    _olm_alternates,
    _volatile,
    _when(
        Cause.REORDERED,
        "One list in a changing order",
        "The same findings are reported again and again, shuffled.",
        "Upgrade what writes them (Gatekeeper sorts from 3.16), or fix the findings.",
    ),
    _when(
        Cause.REPEAT,
        "The same message, sent again and again",
        "Each evaluation is reported, as happens when a watched object changes all the time.",
        "Set the template's evaluationInterval, or narrow the objects that it selects.",
    ),
    _when(
        Cause.UNCOMPARABLE,
        "Messages too long to compare",
        "They are cut short, so a new order can't be told from a new finding.",
        "Split the template, or read its whole status on the managed cluster.",
    ),
    _when(
        Cause.FLIP,
        "The state keeps changing",
        "What the policy checks really goes in and out of compliance.",
        "Look at the cluster's events for the objects that the messages name.",
    ),
    _when(
        Cause.RECURRING,
        "A few messages take turns",
        "The policy keeps coming back to the same few findings.",
        "Compare two neighbouring messages to see what alternates.",
    ),
]
_OTHERWISE = Diagnosis(
    "No single cause",
    "No one kind of noise explains most of these events, so treat them as real changes.",
    "Compare two neighbouring messages to see what differs.",
)


def diagnose(evidence: Evidence) -> Diagnosis:
    return next(filter(None, (rule(evidence) for rule in _RULES)), _OTHERWISE)
