"""A verdict says what is wrong with one template's contents on one release, or on the next."""

import re
from functools import lru_cache
from typing import NamedTuple

from collectors.formats.releases import Minor
from collectors.manifests.checkers import lint
from collectors.manifests.report import Effect, ManifestFinding
from collectors.manifests.templating import TEMPLATED, filled_in
from collectors.policies.contents import Contents
from collectors.subjects.judgement import Severity


class Fault(NamedTuple):
    finding: ManifestFinding
    # It is no fault yet, but it will be one after the cluster's next upgrade.
    is_for_next_release: bool = False

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self.is_for_next_release else self.finding.severity


class Verdict(NamedTuple):
    faults: tuple[Fault, ...] = ()
    not_checked: frozenset[str] = frozenset()
    # This is true if any fault may have been missed, as when the release isn't known.
    may_miss_faults: bool = False

    @property
    def is_complete(self) -> bool:
        return not (self.may_miss_faults or self.not_checked)

    def has_checked(self, field: str) -> bool:
        """Say whether this field was judged: no template fills in it, or a field above it."""
        above = [field[: step.start()] for step in re.finditer(r"[.\[]|$", field)]
        return not self.may_miss_faults and self.not_checked.isdisjoint(map(filled_in, above))


# A fleet has thousands of replicas, but few templates and few releases. A release of OpenShift
# equals that of its Kubernetes, so only its type tells them apart.
@lru_cache(maxsize=4096, typed=True)
def verdict_on(stored: str, release: Minor | None) -> Verdict:
    if release is None:
        return Verdict(may_miss_faults=True)
    contents = Contents.of(stored)
    now, ahead = (lint(contents.manifests, it) for it in (release, type(release)(*release.next)))
    # A deprecation may be years from mattering, so it is reported only once the removal is next.
    faults = [Fault(it) for it in now.findings if it.rule != "deprecated-api"]
    known = {(it.finding.rule, it.finding.field) for it in faults}
    removed = (it for it in ahead.findings if it.effect is Effect.REMOVED)
    faults += [
        Fault(it, is_for_next_release=True) for it in removed if (it.rule, it.field) not in known
    ]
    templated = (item.reason for item in now.not_checked if item.rule == TEMPLATED)
    not_checked = frozenset([*contents.not_checked, *templated])
    return Verdict(tuple(faults), not_checked, contents.is_unreadable)
