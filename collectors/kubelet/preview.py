"""A preview says what would happen to a cluster if some manifests were applied to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from django.utils.functional import cached_property

from collectors.formats.decoding import dig
from collectors.formats.releases import Minor
from collectors.kubelet.checker.clusters import layout_of
from collectors.kubelet.checker.manifests import check_manifests
from collectors.kubelet.inventory import Inventory, guessed_release
from collectors.kubelet.pools.comparing import ChangedField, changed_fields
from collectors.kubelet.pools.layout import Layout
from collectors.kubelet.pools.pool_state import PoolState
from collectors.manifests.manifest import Manifest
from collectors.manifests.report import Effect, ManifestFinding, NotChecked, Report


@dataclass(frozen=True)
class PoolOutcome:
    """An outcome is what the manifests would do to one pool."""

    state: PoolState
    fields: list[ChangedField]
    # These name the refused configs that would block the pool: the cluster's, and the new ones.
    already_blocked_by: list[str]
    newly_blocked_by: list[str]
    is_unblocked: bool

    @property
    def is_blocked(self) -> bool:
        return bool(self.already_blocked_by or self.newly_blocked_by)


class Preview:
    def __init__(
        self, inventory: Inventory, manifests: Sequence[Manifest], release: Minor | None
    ) -> None:
        self.inventory, self.release = inventory, release or inventory.release
        self._is_release_guessed = not (release or inventory.cluster.minor)
        self._stored = {_key(one): one for one in inventory.manifests}
        self._applied = [_applied_over(one, self._stored.get(_key(one))) for one in manifests]
        self._before, self._as_typed = self._layout_with([]), self._layout_with(self._applied)
        self._configs = [one for one in self._as_typed.configs if one.manifest in self._applied]

    @cached_property
    def report(self) -> Report:
        """Return the findings on the applied manifests themselves."""
        report = check_manifests(self._applied, self._as_typed, self.release)
        report.not_checked += self._edits_of_refused_configs()
        report.not_checked += self._unexplained_configs()
        if self._is_release_guessed:
            report.not_checked += [guessed_release(config.manifest) for config in self._configs]
        return report

    @cached_property
    def side_effects(self) -> list[ManifestFinding]:
        """Return the new findings on the cluster's other configs."""
        others = self._stored_besides(self._applied)
        known = set(check_manifests(others, self._before, self.release).findings)
        found = check_manifests(others, self._in_force, self.release).findings
        return [finding for finding in found if finding not in known]

    @cached_property
    def outcomes(self) -> list[PoolOutcome]:
        """Return an outcome for each pool that the manifests select, change, block or unblock."""
        before = {state.pool.name: state for state in self._before.states}
        rejected = [
            one.manifest for one in self._configs if not self._as_typed.admissions[one].is_stored
        ]
        stored = self._layout_with([one for one in self._applied if one not in rejected])
        blockers = {state.pool.name: state.blockers for state in stored.states}
        outcomes = []
        for state in (state for state in self._in_force.states if not state.pool.is_assumed):
            old, blocking = before.get(state.pool.name), blockers[state.pool.name]
            was_blocked_by = [config.name for config in old.blockers] if old else []
            old_settings = old.settings if old else state.settings_under([])
            outcome = PoolOutcome(
                state,
                list(changed_fields(old_settings, state.settings)),
                already_blocked_by=[one.name for one in blocking if one.name in was_blocked_by],
                newly_blocked_by=[one.name for one in blocking if one.name not in was_blocked_by],
                is_unblocked=bool(was_blocked_by and not blocking),
            )
            is_selected = any(
                config.selector.matches(state.pool.labels) for config in self._configs
            )
            if is_selected or outcome.fields or outcome.newly_blocked_by or outcome.is_unblocked:
                outcomes.append(outcome)
        return outcomes

    @cached_property
    def _in_force(self) -> Layout:
        """A refused manifest changes no settings, so its earlier version stays in force."""
        return self._layout_with([one for one in self._applied if not self._is_refused(one)])

    def _is_refused(self, manifest: Manifest) -> bool:
        return check_manifests([manifest], self._as_typed, self.release).has(Effect.REFUSED)

    def _unexplained_configs(self) -> list[NotChecked]:
        """A generated config that nothing explains may win over the applied ones."""
        touched = {outcome.state.pool.name for outcome in self.outcomes}
        return [item for item in self.inventory.unexplained_configs if item.object in touched]

    def _edits_of_refused_configs(self) -> Iterator[NotChecked]:
        """Report an edit of a config that the operator refused for a reason that no rule knows."""
        edited = {config.name for config in self._configs if not config.reported_failure}
        for config, admission in self._before.admissions.items():
            rules = {finding.rule for finding in admission.report.findings}
            if config.name in edited and "operator-refused" in rules:
                reason = (
                    f"Whether this edit mends what the operator refused: {config.reported_failure}"
                )
                yield config.manifest.not_checked("operator-refused", reason)

    def _layout_with(self, applied: Sequence[Manifest]) -> Layout:
        manifests = [*self._stored_besides(applied), *applied]
        return layout_of(manifests, self.release, has_all_pools=self.inventory.has_all_pools)

    def _stored_besides(self, applied: Sequence[Manifest]) -> list[Manifest]:
        replaced = set(map(_key, applied))
        return [one for key, one in self._stored.items() if key not in replaced]


def _key(manifest: Manifest) -> tuple[str, str, str]:
    return *manifest.type, manifest.name


def _applied_over(manifest: Manifest, stored: Manifest | None) -> Manifest:
    """An edit keeps the object's place in its pool's order, its owner, and its status."""
    if stored is None:
        return manifest
    typed = dig(manifest.body, "metadata")
    metadata = stored.body["metadata"] | (typed if isinstance(typed, dict) else {})
    for part in "annotations", "labels":
        old, new = dig(stored.body, "metadata", part), dig(typed, part)
        if isinstance(old, dict) and isinstance(new, dict | None):
            metadata[part] = old | (new or {})
    body = stored.body | manifest.body | {"metadata": metadata, "status": stored.body.get("status")}
    if manifest.kind == "KubeletConfig" and body.get("spec") != stored.body.get("spec"):
        del body["status"]  # The operator's answer was about the earlier version.
    elif manifest.kind == "MachineConfigPool" and isinstance(spec := body.get("spec"), dict):
        # The operator, and no manifest, lists the pool's MachineConfigs.
        body["spec"] = spec | {"configuration": dig(stored.body, "spec", "configuration")}
    return replace(manifest, body=body)
