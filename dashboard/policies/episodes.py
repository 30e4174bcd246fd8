"""Gathers the evidence on floods and flaps for their diagnoses, and groups the faults."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Q

from collectors.policies.causes import Cause
from collectors.policies.diagnoses import Diagnosis, Evidence, diagnose
from collectors.policies.episodes import FLAP
from collectors.policies.models import ComplianceEvent, Episode, Message, Template
from collectors.policies.records import Origin
from dashboard.policies.rows import Row

LATEST_EVENTS = 100
TEXTS = 4


class Diagnosed(NamedTuple):
    row: Row
    episode: Episode
    diagnosis: Diagnosis

    @property
    def length(self) -> timedelta:
        return self.episode.last - self.episode.start

    @property
    def is_over(self) -> bool:
        return self.episode.end <= self.row.cluster.now()


class _Sighting(NamedTuple):
    template: int
    time: datetime
    cause: str
    message: int
    gist: int


def diagnosed(episodes: Sequence[tuple[Row, Episode]]) -> list[Diagnosed]:
    if not episodes:
        return []
    latest = ComplianceEvent.objects.reported().filter(_any(_tail(each) for _, each in episodes))
    columns = latest.order_by("time", "message__digest").values_list(
        "template", "time", "cause", "message", "message__gist"
    )
    sightings = list(map(_Sighting._make, columns))
    samples = [_sample(episode, sightings) for _, episode in episodes]
    wanted = [_commonest(sample) for sample in samples]
    messages = Message.objects.only("text").in_bulk({pk for each in wanted for pk in each})
    around = Episode.objects.filter(_any(_beside(*each) for each in episodes))
    nearby = list(around.select_related("template__message").order_by("-last", "template")[:500])
    own = Template.objects.only("enforcing", "targets").in_bulk([row.pk for row, _ in episodes])
    found = []
    for (row, episode), sample, pks in zip(episodes, samples, wanted, strict=True):
        if template := own.get(row.pk):
            evidence = Evidence(
                causes=Counter(each.cause for each in sample),
                texts=[messages[pk].text for pk in pks if pk in messages],
                enforcing=template.enforcing,
                targets=frozenset(template.targets.splitlines()),
                neighbours=_neighbours(row, episode, nearby),
            )
            found.append(Diagnosed(row, episode, diagnose(evidence)))
    return found


def _any(conditions: Iterable[Q]) -> Q:
    return Q(*conditions, _connector=Q.OR)


def _tail(episode: Episode) -> Q:
    """About the last few hundred events of an episode, which may have gone on for weeks."""
    length = (episode.last - episode.start) * min(1, 3 * LATEST_EVENTS / episode.count)
    return Q(template=episode.template_id, time__range=(episode.last - length, episode.last))


def _sample(episode: Episode, sightings: list[_Sighting]) -> list[_Sighting]:
    return [
        each
        for each in sightings
        if each.template == episode.template_id
        and episode.start <= each.time <= episode.last
        and (episode.kind != FLAP or each.cause == Cause.FLIP)
    ][-LATEST_EVENTS:]


def _commonest(sample: list[_Sighting]) -> list[int]:
    newest = {each.gist: each.message for each in sample}
    return [newest[gist] for gist, _ in Counter(each.gist for each in sample).most_common(TEXTS)]


def _beside(row: Row, episode: Episode) -> Q:
    same_place = Q(cluster=row.cluster.pk, template__managed_cluster=row.managed_cluster)
    meanwhile = Q(start__lte=episode.last, last__gte=episode.start)
    return same_place & meanwhile & Q(template__origin=Origin.POLICY)


def _neighbours(row: Row, episode: Episode, nearby: list[Episode]) -> dict[str, set[str]]:
    objects: defaultdict[str, set[str]] = defaultdict(set)
    for other in nearby:
        template = other.template
        if (
            row.origin == Origin.POLICY
            and (template.cluster_id, template.managed_cluster)
            == (row.cluster.pk, row.managed_cluster)
            and template.policy != row.policy
            and other.start <= episode.last
            and episode.start <= other.last
        ):
            texts = [template.message.text] if template.message else []
            seen = Evidence(Counter(), texts, targets=frozenset(template.targets.splitlines()))
            objects[template.policy] |= seen.objects
    return objects


class Fault(NamedTuple):
    """Templates, anywhere in the fleet, that can't be evaluated for one reason."""

    title: str
    rows: list[Row]

    @property
    def examples(self) -> list[Row]:
        """One row of each policy."""
        return list({(row.policy, row.origin): row for row in self.rows}.values())

    @property
    def places(self) -> list[str]:
        return sorted({row.site: row.place for row in self.rows}.values())

    @property
    def lasted(self) -> timedelta:
        return max(row.cluster.now() - (row.fault_since or row.seen_at) for row in self.rows)


def faults(rows: Iterable[Row]) -> list[Fault]:
    grouped = defaultdict(list)
    for row in rows:
        if row.fault and not row.gone:
            grouped[row.fault].append(row)
    return sorted(map(Fault._make, grouped.items()), key=lambda each: (-len(each.rows), each.title))
