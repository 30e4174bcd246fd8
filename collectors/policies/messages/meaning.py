"""This module reduces a message to digests, each of which ignores more of its wording."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from collectors.policies.messages import lists, olm
from collectors.policies.messages.clauses import SLOT, Clause
from collectors.policies.messages.faults import fault_in
from collectors.policies.messages.volatile import masked
from collectors.policies.states import State, split_state

TRUNCATED = "...[truncated]"


class Meaning(NamedTuple):
    """A meaning is what a message says, without its order and its volatile values.

    OLM may cite any rule that a set of bundles breaks, so `gist` leaves the rule out. But the same
    rule with another package or API version is a change, so `detail` keeps those.
    """

    gist: int
    rules: int
    detail: int

    def same_as(self, other: "Meaning") -> bool:
        return self.gist == other.gist and (
            self.rules != other.rules or self.detail == other.detail
        )


class Fingerprint(NamedTuple):
    state: State
    truncated: bool
    fault: str
    text: int
    # This ignores the order of clauses and list items.
    wording: int
    # This ignores order, and also which rule OLM cites.
    conflict: int
    # This ignores volatile values too.
    meaning: Meaning


def clauses_of(text: str) -> list[Clause]:
    body = split_state(text)[1]
    return (
        olm.parse(body) or lists.configuration(body) or lists.gatekeeper(body) or lists.other(body)
    )


def conflict_of(clause: Clause) -> str:
    return clause.filled(f"{SLOT} exclude each other") if clause.rule else clause.wording


def masked_wording(clause: Clause) -> str:
    return clause.filled(masked(clause.frame)[0])


def fingerprint(text: str) -> Fingerprint:
    state, body = split_state(text)
    exact = _digest([state, body])
    # Older controllers cut at 1,024 characters and left only the dots.
    if body.endswith(TRUNCATED) or (len(text) == 1024 and text.endswith("...")):
        return Fingerprint(
            state, True, fault_in(text), exact, exact, exact, Meaning(exact, 0, exact)
        )
    clauses = clauses_of(text)

    def digest(keys: list[str]) -> int:
        pinned = [key for key, clause in zip(keys, clauses, strict=True) if clause.pinned]
        free = [key for key, clause in zip(keys, clauses, strict=True) if not clause.pinned]
        return _digest([state, str(len(pinned)), *pinned, *sorted(free)])

    def digests(keys: list[str]) -> tuple[int, int]:
        """Return one digest with the rules that OLM cites, and one without them."""
        pairs = zip(keys, clauses, strict=True)
        return digest(keys), digest(
            [conflict_of(each) if each.rule else key for key, each in pairs]
        )

    written, steady = [each.wording for each in clauses], [masked_wording(each) for each in clauses]
    wording, conflict = digests(written)
    detail, gist = (wording, conflict) if steady == written else digests(steady)
    rules = _digest(sorted(clause.rule for clause in clauses if clause.rule))
    return Fingerprint(
        state, False, fault_in(text), exact, wording, conflict, Meaning(gist, rules, detail)
    )


def count_meanings(meanings: Iterable[tuple[int, ...]]) -> int:
    """Count the meanings that `Meaning.same_as` tells apart."""
    variants: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for gist, rules, _ in set(meanings):
        variants[gist][rules] += 1
    return sum(max(by_rules.values()) for by_rules in variants.values())


def _digest(parts: list[str]) -> int:
    framed = f"{list(map(len, parts))}{''.join(parts)}"
    return int.from_bytes(sha256(framed.encode(errors="replace")).digest()[:8], signed=True)
