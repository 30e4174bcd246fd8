"""Subjects register their checkers here, so that any code can run them without importing one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from collectors.formats.decoding import Object
from collectors.formats.releases import Minor
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Report
from collectors.manifests.templating import TEMPLATED, filled_in


@dataclass(frozen=True, kw_only=True)
class Checker:
    # The release is a Kubernetes minor, or None for the newest that the checker knows.
    check: Callable[[Sequence[Manifest], Minor | None], Report]
    # This says in a sentence what each rule finds, by the rule's name.
    rules: Mapping[str, str]
    # This returns what must be stored of an object to check it later, or None if nothing can be
    # wrong with it. It never returns anything that can hold a secret.
    cut_down: Callable[[Manifest], Object | None]
    # An object that bears on those in other files is held until all are read. This returns as much
    # of it as must be held, or None if it can be checked at once.
    hold: Callable[[Manifest], Manifest | None] = lambda manifest: None


checkers: dict[str, Checker] = {}


class Linter:
    """A linter takes one outermost object at a time, together with the objects inside it."""

    def __init__(self, release: Minor | None) -> None:
        self._release, self._report = release, Report()
        self._held: dict[str, list[Manifest]] = {name: [] for name in checkers}

    def add(self, manifests: Sequence[Manifest]) -> None:
        for name, checker in checkers.items():
            at_once = []
            for manifest in manifests:
                if not manifest.context.within and (held := checker.hold(manifest)):
                    self._held[name].append(held)
                else:
                    at_once.append(manifest)
            if at_once:
                self._check(checker, at_once)

    def finish(self) -> Report:
        for name, checker in checkers.items():
            self._check(checker, self._held.pop(name))
        return self._report.distinct()

    def _check(self, checker: Checker, manifests: Sequence[Manifest]) -> None:
        report = checker.check(manifests, self._release)
        self._report.not_checked += report.not_checked
        for found in report.findings:
            if found.is_templated:
                skipped = found.as_not_checked(TEMPLATED, filled_in(found.field))
                self._report.not_checked.append(skipped)
            else:
                self._report.findings.append(found)


def lint(manifests: Sequence[Manifest], release: Minor | None) -> Report:
    """Run every checker on one outermost object's manifests."""
    linter = Linter(release)
    linter.add(manifests)
    return linter.finish()
