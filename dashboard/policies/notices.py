"""This finds the episodes, faults and unavailable clusters for the notices on the Policies page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Count, F, Max, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from collectors.clusters.models import Cluster
from collectors.fields import micros
from collectors.findings.models import Assessment
from collectors.policies.diagnoses import Diagnosis
from collectors.policies.evidence import diagnose_episodes
from collectors.policies.judge import DENIES_STANDALONE
from collectors.policies.models import Episode, Template
from collectors.policies.window import MICROSECOND, Window

FAULTS_SHOWN = 20
UNAVAILABLE_SHOWN = 8
NEEDED_TO_DIAGNOSE = "cluster", "template__message"


class Diagnosed(NamedTuple):
    episode: Episode
    diagnosis: Diagnosis

    @property
    def length(self) -> timedelta:
        return self.episode.last - self.episode.start

    @property
    def is_over(self) -> bool:
        return self.episode.template.gone or self.episode.end <= self.episode.cluster.now()


def diagnosed(episodes: QuerySet[Episode], limit: int) -> list[Diagnosed]:
    return with_diagnoses(list(episodes.select_related(*NEEDED_TO_DIAGNOSE)[:limit]))


def with_diagnoses(episodes: Sequence[Episode]) -> list[Diagnosed]:
    return list(map(Diagnosed, episodes, diagnose_episodes(episodes)))


@dataclass
class Fault:
    """A fault groups the templates, on any cluster, that can't be evaluated for one reason."""

    title: str
    count: int = 0
    lasted: timedelta = timedelta(0)
    policies: list[dict[str, str]] = field(default_factory=list)
    places: list[str] = field(default_factory=list)


def faults_in(templates: QuerySet[Template], window: Window) -> list[Fault]:
    """Return the faults, commonest first. Only those that are shown get their places."""
    faulty = templates.filter(fault_since__isnull=False, gone=False)
    faults: dict[str, Fault] = {}
    groups = faulty.values_list("fault", "policy", "origin").order_by("policy", "origin")
    for title, policy, origin, count, lasted in groups.annotate(
        count=Count("*"), lasted=Max(window.present - micros("fault_since"))
    ):
        fault = faults.setdefault(title, Fault(title))
        fault.count += count
        fault.lasted = max(fault.lasted, lasted * MICROSECOND)
        fault.policies.append({"policy": policy, "origin": origin})
    ranked = sorted(faults.values(), key=lambda fault: (-fault.count, fault.title))
    shown = faulty.filter(fault__in=[fault.title for fault in ranked[:FAULTS_SHOWN]])
    place = Coalesce(
        NullIf("managed_cluster", Value("")), "cluster__name", output_field=TextField()
    )
    for title, name, _ in sorted(shown.values_list("fault", place, "cluster").distinct()):
        faults[title].places.append(name)
    return ranked


def unavailable_in(templates: QuerySet[Template]) -> tuple[Sequence[Mapping[str, Any]], int]:
    """Return the first few managed clusters that their hubs can't hear from, and their number."""
    unheard = templates.filter(unavailable_since__isnull=False, gone=False)
    places = unheard.values(
        "unavailable_since",
        hub=F("cluster__name"),
        place=F("managed_cluster"),
        captured_at=F("cluster__policy_membership__captured_at"),
    )
    found = sorted(places.distinct(), key=lambda each: (each["hub"], each["place"]))
    return found[:UNAVAILABLE_SHOWN], len(found)


def denying_standalone(clusters: QuerySet[Cluster]) -> list[str]:
    """Return the names of the clusters on which standalone policies aren't read."""
    denied = Assessment.objects.filter(subject="policies", figures__has_key=DENIES_STANDALONE)
    return sorted(clusters.filter(pk__in=denied.values("cluster")).values_list("name", flat=True))
