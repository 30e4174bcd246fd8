"""This module loads the latest events of each flood or flap, and runs `diagnoses.py` on them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q

from collectors.policies.advice import advice_after_episode
from collectors.policies.causes import Cause
from collectors.policies.diagnoses import Diagnosis, Evidence, diagnose
from collectors.policies.episodes import FLAP
from collectors.policies.models import ComplianceEvent, Episode, Message, Template
from collectors.policies.records import Origin
from collectors.policies.states import State
from collectors.storage.bulk import chunks

LATEST_EVENTS = 100
TEXTS = 4
# After a real change, it takes this many events to show that the flood goes on with new words.
SHORTEST_RUN = 5


class _Event(NamedTuple):
    template: int
    time: datetime
    cause: str
    message: int
    gist: int


def diagnose_episodes(episodes: Sequence[Episode]) -> list[Diagnosis]:
    """Return a diagnosis for each episode.

    The caller should load the episodes with `select_related("cluster", "template__message")`.
    """
    return [each for batch in chunks(episodes, 50) for each in _diagnose_batch(batch)]


def _diagnose_batch(episodes: Sequence[Episode]) -> list[Diagnosis]:
    latest = ComplianceEvent.objects.reported().filter(
        Q(*map(_latest_events_of, episodes), _connector=Q.OR)
    )
    columns = latest.order_by("time", "message__digest").values_list(
        "template", "time", "cause", "message", "message__gist"
    )
    events = defaultdict(list)
    for event in map(_Event._make, columns):
        events[event.template].append(event)
    samples = [_sample(episode, events[episode.template_id]) for episode in episodes]
    runs = [_still_current(episode, it) for episode, it in zip(episodes, samples, strict=True)]
    chosen = [run or sample for run, sample in zip(runs, samples, strict=True)]
    wanted = {pk for each in chosen for pk in _commonest(each)}
    texts = dict(Message.objects.filter(pk__in=wanted).values_list("pk", "text"))
    around = Episode.objects.filter(Q(*map(_concurrent_with, episodes), _connector=Q.OR))
    nearby = list(around.select_related("template__message").order_by("-last", "template")[:500])
    found = []
    for episode, run, sample in zip(episodes, runs, chosen, strict=True):
        template = episode.template
        evidence = Evidence(
            causes=Counter(event.cause for event in sample),
            texts=[texts[pk] for pk in _commonest(sample) if pk in texts],
            enforcing=template.enforcing,
            targets=frozenset(template.targets.splitlines()),
            neighbours=_neighbours(episode, nearby),
        )
        diagnosis = diagnose(evidence)
        if not run:
            text = template.message.text if template.message and not template.gone else None
            advice = advice_after_episode(text, is_unread=template.is_unread)
            diagnosis = Diagnosis(diagnosis.title, *advice)
        found.append(diagnosis)
    return found


def _latest_events_of(episode: Episode) -> Q:
    """Match about the last few hundred events of an episode, which may have gone on for weeks."""
    length = (episode.last - episode.start) * min(1, 3 * LATEST_EVENTS / episode.count)
    return Q(template=episode.template_id, time__range=(episode.last - length, episode.last))


def _sample(episode: Episode, events: list[_Event]) -> list[_Event]:
    return [
        event
        for event in events
        if episode.start <= event.time <= episode.last
        and (episode.kind != FLAP or event.cause == Cause.FLIP)
    ][-LATEST_EVENTS:]


def _still_current(episode: Episode, sample: list[_Event]) -> list[_Event]:
    """Return the events that still describe the policy. There are none if it has moved on."""
    template = episode.template
    if template.gone or not template.message:
        return []
    counts = Counter(event.gist for event in sample)
    is_always_new = 3 * list(counts.values()).count(1) >= len(sample)
    is_compliant, gist = template.state == State.COMPLIANT, template.message.gist
    if 2 * sum(event.cause == Cause.FLIP for event in sample) >= len(sample):
        # A policy that flips is Compliant half the time, which proves nothing until it stops.
        goes_on = episode.end >= episode.cluster.now()
        return sample if (goes_on if is_compliant else is_always_new or counts[gist] > 1) else []
    breaks = [n for n, event in enumerate(sample) if event.cause in (Cause.CHANGED, Cause.FLIP)]
    if 3 * len(breaks) >= len(sample):
        has_recovered = is_compliant and sample[breaks[-1]].cause == Cause.FLIP and counts[gist] < 2
        return sample if counts[gist] and not has_recovered else []
    run = sample[max(breaks, default=0) :]
    return run if len(run) >= SHORTEST_RUN and any(it.gist == gist for it in run[-20:]) else []


def _commonest(sample: list[_Event]) -> list[int]:
    """Return the newest message of each of the commonest meanings."""
    newest = {event.gist: event.message for event in sample}
    return [newest[gist] for gist, _ in Counter(it.gist for it in sample).most_common(TEXTS)]


def _concurrent_with(episode: Episode) -> Q:
    there = Template.objects.filter(
        cluster=episode.cluster_id, managed_cluster=episode.template.managed_cluster
    )
    meanwhile = Q(start__lte=episode.last, last__gte=episode.start)
    return meanwhile & Q(template__in=there.filter(origin=Origin.POLICY, gone=False))


def _neighbours(episode: Episode, nearby: list[Episode]) -> dict[str, set[str]]:
    own, objects = episode.template, defaultdict[str, set[str]](set)
    for other in nearby:
        template = other.template
        if (
            own.origin == Origin.POLICY
            and (template.cluster_id, template.managed_cluster)
            == (own.cluster_id, own.managed_cluster)
            and template.policy != own.policy
            and other.start <= episode.last
            and episode.start <= other.last
        ):
            texts = [template.message.text] if template.message else []
            seen = Evidence(Counter(), texts, targets=frozenset(template.targets.splitlines()))
            objects[template.policy] |= seen.objects
    return objects
