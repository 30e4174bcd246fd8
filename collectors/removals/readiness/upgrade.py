"""An `Upgrade` is one cluster's evidence, narrowed to what matters for one target."""

from dataclasses import dataclass

from collectors.clusters.trust import FILES, Doubt, Trust
from collectors.formats.releases import Minor, kubernetes_in
from collectors.removals.apis import Api
from collectors.removals.readiness.api_use import ApiUse, removed_apis_in_use
from collectors.removals.readiness.callers import Caller, Standing
from collectors.removals.readiness.coverage import Coverage, at_risk, coverage_of
from collectors.removals.readiness.evidence import HELM, Evidence
from collectors.removals.table import KNOWN_UNTIL
from collectors.removals.target import Target
from collectors.removals.usage import TrafficSource


@dataclass(frozen=True)
class Upgrade:
    evidence: Evidence
    # This is None only if no target was given and the cluster's version isn't known.
    target: Target | None
    in_use: list[ApiUse]
    at_risk: list[Api]
    coverage: Coverage

    @staticmethod
    def to(target: Target | None, evidence: Evidence) -> "Upgrade":
        """With no target, this is the upgrade to the cluster's next release."""
        target = target or (Target(evidence.next_release) if evidence.next_release else None)
        reach = target.reach if target else KNOWN_UNTIL
        in_use = removed_apis_in_use(evidence, reach)
        # An API that was called is evidently served, whatever discovery says.
        apis = sorted({*at_risk(evidence, reach), *(use.api for use in in_use if use.callers)})
        return Upgrade(evidence, target, in_use, apis, coverage_of(evidence, apis))

    @property
    def target_name(self) -> str:
        if self.evidence.openshift and self.is_reached:
            return str(self.evidence.openshift)  # Kubernetes 1.36 is in both 4.23 and 5.0.
        is_openshift = self.evidence.is_openshift
        return self.target.name(openshift=is_openshift) if self.target else "the next release"

    def name(self, release: Minor) -> str:
        """Name a Kubernetes minor in the cluster's own numbers, and the target as it was asked."""
        is_target = self.target and self.target.kubernetes == release
        return self.target_name if is_target else self.evidence.name(release)

    @property
    def is_reached(self) -> bool:
        releases = self._running_and_wanted()
        return releases is not None and releases[0] == releases[1]

    @property
    def is_past(self) -> bool:
        releases = self._running_and_wanted()
        return releases is not None and releases[0] > releases[1]

    @property
    def waived(self) -> list[Caller]:
        return [caller for use in self.in_use for caller in use.callers_that(Standing.WAIVED)]

    @property
    def sources(self) -> tuple[str, ...]:
        """Return the sources that good news would rest on.

        The sources of traffic overlap, so one that fails is left out if the others saw enough.
        """
        evidence, watching = self.evidence, self.coverage.by_source
        if evidence.is_snapshot:
            return evidence.sources
        is_needed = {
            "version": True,
            FILES: True,
            "discovery": evidence.served is not None,
            "clusterversion": evidence.is_openshift and not self.is_reached,
            HELM: evidence.reads_helm and bool(self.at_risk),
            **{
                source.value: source in watching if self.coverage.is_enough else bool(self.at_risk)
                for source in (TrafficSource.REQUEST_COUNTS, TrafficSource.METRICS)
            },
        }
        return tuple(source for source, needed in is_needed.items() if needed)

    @property
    def doubts(self) -> list[Doubt]:
        """Return the doubts that rule out good news. A file that was read in part always does."""
        return Trust(self._deciding_doubts).distinct_doubts

    @property
    def caveats(self) -> list[Doubt]:
        """Return the doubts about sources that the verdict can do without."""
        deciding = self._deciding_doubts
        return Trust([doubt for doubt in self._all_doubts if doubt not in deciding]).distinct_doubts

    @property
    def _deciding_doubts(self) -> list[Doubt]:
        own = self.evidence.trust(self.sources).doubts
        return [doubt for doubt in self._all_doubts if doubt in own or doubt.source == FILES]

    @property
    def _all_doubts(self) -> list[Doubt]:
        return self.evidence.trust(self.evidence.sources).doubts

    def _running_and_wanted(self) -> tuple[Minor, Minor] | None:
        """OpenShift is compared by its own numbers, as two of its releases share a Kubernetes."""
        target, version, openshift = self.target, self.evidence.version, self.evidence.openshift
        if not (target and target.kubernetes and version):
            return None
        if openshift and not target.openshift and target.kubernetes == kubernetes_in(openshift):
            return openshift, openshift
        if openshift and target.in_openshift:
            return openshift, target.in_openshift
        return version, target.kubernetes
