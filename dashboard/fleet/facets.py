"""A facet is a way to count the fleet: by health, verdict or version. Each is a filter too."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from collectors.clusters.models import ClusterQuerySet
from collectors.findings.models import Assessment
from collectors.findings.validity import current
from collectors.formats.releases import minor_of
from collectors.subjects.registry import subjects
from collectors.subjects.summary import Tone

VERSION_COLUMNS = "openshift_version", "kubernetes_version"


class Choice(NamedTuple):
    """One value of a facet. Choices sort in the order in which they are shown."""

    rank: tuple[int, ...]
    # This is how an address writes it.
    value: str
    title: str
    tone: Tone | None = None


@dataclass(frozen=True)
class ToneFacet:
    """This counts clusters by the tone of one subject's answer."""

    name: str
    title: str
    subject: str
    # Each tone has a value for addresses, and a title.
    words: Mapping[Tone, tuple[str, str]]

    @property
    def values(self) -> list[str]:
        return [value for value, _ in self.words.values()]

    def choice(self, tone: int) -> Choice:
        return Choice((-tone,), *self.words[Tone(tone)], Tone(tone))

    def column(self, is_up_to_date: bool) -> Any:
        """Return each cluster's tone. Good news that is outdated counts as unknown."""
        own = Assessment.objects.filter(cluster=OuterRef("pk"), subject=self.subject)
        if not is_up_to_date:
            own = own.filter(current([subjects[self.subject]]) | Q(trusted_tone__gte=Tone.UNKNOWN))
        return Coalesce(Subquery(own.values("trusted_tone")), Tone.UNKNOWN.value)

    def narrow(self, clusters: ClusterQuerySet, value: str, is_up_to_date: bool) -> ClusterQuerySet:
        tones = [tone for tone, words in self.words.items() if words[0] == value]
        having = {f"{self.name}__in": tones}
        return clusters.alias(**{self.name: self.column(is_up_to_date)}).filter(**having)


HEALTH = ToneFacet(
    "health",
    "Health",
    "health",
    {
        Tone.BAD: ("unhealthy", "Unhealthy"),
        Tone.WARN: ("warning", "With warnings"),
        Tone.UNKNOWN: ("unknown", "Unknown"),
        Tone.OK: ("healthy", "Healthy"),
        Tone.NONE: ("none", "No nodes"),
    },
)
VERDICT = ToneFacet(
    "verdict",
    "Next upgrade",
    "upgrades",
    {
        Tone.BAD: ("blocked", "Blocked"),
        Tone.UNKNOWN: ("unknown", "Unknown"),
        Tone.OK: ("ready", "Ready"),
        Tone.NONE: ("none", "None to make"),
    },
)
TONE_FACETS = [HEALTH, VERDICT]
TITLES = {**{facet.name: facet.title for facet in TONE_FACETS}, "version": "Version"}


def version_choice(openshift_version: str, kubernetes_version: str) -> Choice:
    """Return a cluster's minor release, in its own numbers. The newest sort first."""
    if minor := minor_of(openshift_version) or minor_of(kubernetes_version):
        product = "Kubernetes" if minor.is_kubernetes else "OpenShift"
        return Choice((-minor.major, -minor.minor), str(minor), f"{product} {minor}")
    return Choice((0,), "unknown", "Unknown")


def narrow(
    clusters: ClusterQuerySet, chosen: Mapping[str, str], is_up_to_date: bool
) -> ClusterQuerySet:
    """Return the clusters that have each facet's chosen value."""
    if "version" in chosen:
        clusters = clusters.filter(_by_version(clusters)[chosen["version"]])
    for facet in TONE_FACETS:
        if facet.name in chosen:
            clusters = facet.narrow(clusters, chosen[facet.name], is_up_to_date)
    return clusters


def _by_version(clusters: ClusterQuerySet) -> defaultdict[str, Q]:
    """Versions are stored as text, so the few that occur are read here."""
    filters: defaultdict[str, Q] = defaultdict(lambda: Q(pk__in=[]))
    for versions in clusters.order_by().values(*VERSION_COLUMNS).distinct():
        filters[version_choice(**versions).value] |= Q(**versions)
    return filters
