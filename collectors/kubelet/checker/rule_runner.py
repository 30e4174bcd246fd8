"""This runs tables of rules on one config, and puts each fault on the line that it came from."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TypeVar

from collectors.kubelet.config.decoding import Decoded
from collectors.kubelet.config.settings import Settings
from collectors.kubelet.rules import (
    capacity,
    combinations,
    eviction,
    formats,
    gated,
    intent,
    limits,
    managers,
    reservations,
)
from collectors.kubelet.rules.rule import Fault, Rule, Undecided
from collectors.kubelet.syntax.formatting import listed
from collectors.manifests.fields import FieldPath
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, Report

Input = TypeVar("Input")

# The kubelet applies VALIDATION before it looks for its container runtime, and START_UP after.
VALIDATION = (*limits.RULES, *gated.RULES, *combinations.RULES, *formats.RULES)
START_UP = (*eviction.RULES, *reservations.RULES, *managers.RULES)


@dataclass(frozen=True)
class RuleRunner:
    manifest: Manifest
    typed: Decoded
    # Something that isn't at hand may set these fields, or add entries to them.
    set_elsewhere: Collection[str] = ()

    def check_decoding(self) -> Report:
        """Report what the decoder found, and the repeated keys that YAML itself lost."""
        report = Report(list(self.typed.findings))
        for path, line in self.manifest.duplicate_keys():
            message = f"{path[-1]} is set twice, so the one on line {line} is lost."
            found = self.manifest.finding(path, "duplicate-key", Effect.RISKY, message, "Keep one.")
            report.findings.append(found)
        return report

    def check_settings(self, settings: Settings, kubelet_fields: Decoded) -> Report:
        report = self.apply((*VALIDATION, *START_UP), settings)
        meant = intent.Intent(kubelet_fields, settings, self.manifest.owner is not None)
        report.extend(self.apply(intent.RULES, meant))
        return report

    def check_capacity(self, placement: capacity.Placement) -> Report:
        return self.apply(capacity.RULES, placement)

    def apply(self, rules: Iterable[Rule[Input]], checked: Input) -> Report:
        report = Report()
        for rule in rules:
            for outcome in rule.check(checked):
                if isinstance(outcome, Undecided):
                    report.not_checked.append(self.manifest.not_checked(rule.name, outcome.reason))
                elif path := self._place(outcome):
                    report.extend(self._report(rule, outcome, path))
        return report

    def _report(self, rule: Rule[Input], fault: Fault, path: FieldPath) -> Report:
        """A fault that involves several fields is a finding only if all of them are known."""
        unknown = [name for name in fault.names if self._is_unknown(name)]
        if unknown and rule.needs_whole_field:
            return Report()
        if unknown and len(fault.names) > 1:
            reason = f"It depends on {listed(unknown, 'and')}, which may be set elsewhere."
            return Report(not_checked=[self.manifest.not_checked(rule.name, reason, path)])
        words = fault.message, fault.fix
        return Report([self.manifest.finding(path, rule.name, rule.effect, *words)])

    def _is_unknown(self, name: str) -> bool:
        context, path = self.manifest.context, self.typed.paths.get((name,))
        if context.has_gaps or (path and context.is_templated(path)):
            return True
        return name in self.set_elsewhere and isinstance(self.typed.values.get(name, {}), dict)

    def _place(self, fault: Fault) -> FieldPath | None:
        """Return the fault's field, or None if a wrong type or another config may be its cause."""
        first, *others = fault.names
        one_entry = fault.key and isinstance(fault.key[0], str)
        if self.typed.mistyped.intersection(others if one_entry else fault.names):
            return None
        within_first = ((first, *fault.key[:depth]) for depth in range(len(fault.key), -1, -1))
        for place in *within_first, *((name,) for name in others):
            if place in self.typed.paths:
                return self.typed.paths[place]
        # A field of the object itself is reported where it belongs, even if it is missing.
        is_outer = first.startswith(("metadata.", "spec."))
        return (*first.split("."), *fault.key) if is_outer else None
