"""This module recounts the replicas that have changed, one batch in each transaction."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Min, Q

from collectors.clusters.models import Cluster
from collectors.fields import from_micros, to_micros
from collectors.findings.validity import mark_changed
from collectors.policies import from_hub
from collectors.policies.blind_spots import Outages
from collectors.policies.copies import HubLinks, Replica
from collectors.policies.models import ComplianceEvent, Contribution, Membership, Template
from collectors.policies.records import BEGINNING
from collectors.policies.rollups.counting import TemplateFacts, count_replicas
from collectors.policies.rollups.groups import place_in_groups
from collectors.policies.rollups.intervals import rebuild_intervals
from collectors.policies.rollups.ledger import Ledger, Share, lock_clusters
from collectors.policies.rollups.measures import BUCKET_MICROS
from collectors.storage.bulk import chunks, ids_in
from collectors.storage.database import Pause

REPLICAS_AT_ONCE = 1000
_NO_DUPLICATE = None, 0


def refresh_rollups(clusters: Sequence[Cluster]) -> None:
    """Bring the rollups of these clusters up to date. They come from `with_sources`."""
    place_in_groups(clusters)
    ids = [cluster.pk for cluster in clusters]
    changed = Template.objects.filter(changed_since__isnull=False)
    columns = *Replica._fields, "changed_since"
    # Replicas that changed on one day go together, so that a new one doesn't make others reread.
    by_day = defaultdict(set)
    for chosen in (Q(cluster__in=ids_in(ids)), Q(duplicate_of__in=ids_in(ids))):
        for *replica, since in changed.filter(chosen).values_list(*columns):
            by_day[since.date()].add(Replica(*replica))
    if not by_day:
        return
    links = HubLinks({replica.cluster_id for each in by_day.values() for replica in each})
    pause = Pause()
    for replicas in by_day.values():
        for batch in chunks(sorted(replicas), REPLICAS_AT_ONCE):
            _recount({tuple(links.copies_of(replica)) for replica in batch}, ids)
            pause.if_due()


@transaction.atomic
def _recount(families: Collection[tuple[Replica, ...]], judged: Collection[int]) -> None:
    """Recount some replicas. Each family holds the copies of one replica."""
    ids = lock_clusters({replica.cluster_id for family in families for replica in family})
    members = {it.pk: it for it in Membership.objects.filter(cluster__in=ids_in(ids))}
    keys = {it: it.key for family in families for it in family if it.cluster_id in members}
    rows = Template.objects.filter(replica_key__in=ids_in(keys.values()))
    templates: defaultdict[Replica, list[TemplateFacts]] = defaultdict(list)
    for template in map(TemplateFacts._make, rows.values_list(*TemplateFacts.columns())):
        templates[template.replica].append(template)
    outages = Outages({(each.cluster_id, each.managed_cluster) for each in templates})
    found = [[replica for replica in family if replica in templates] for family in families]
    better = dict(_duplicates(found, templates, members, outages))
    everything = [template for each in templates.values() for template in each]
    moved = {
        each.cluster_id
        for each in everything
        if (each.duplicate_of, each.duplicate_group) != better.get(each.replica, _NO_DUPLICATE)
    }
    since = BEGINNING if moved else _earliest_change(everything, members.values())

    rebuild_intervals(everything, outages, since)
    ledger, first = Ledger(members), to_micros(since) // BUCKET_MICROS or None
    ledger.take_back(Contribution.objects.filter(replica_key__in=ids_in(keys.values())), first)
    outcomes: defaultdict[tuple[Any, ...], list[int]] = defaultdict(list)
    for replica, counts in count_replicas(templates, members, outages, since).items():
        cluster = replica.cluster_id
        duplicate_of, duplicate_group = better.get(replica, _NO_DUPLICATE)
        ledger.add(Share(cluster, keys[replica], replica.policy_key, duplicate_group), counts)
        outage = outages.unavailable_since(cluster, replica.managed_cluster)
        outcomes[members[cluster].group, duplicate_of, duplicate_group, outage] += [keys[replica]]
    for (group, duplicate_of, duplicate_group, outage), replica_keys in outcomes.items():
        Template.objects.filter(replica_key__in=ids_in(replica_keys)).update(
            changed_since=None,
            group=group,
            duplicate_of=duplicate_of,
            duplicate_group=duplicate_group,
            unavailable_since=outage,
        )
    if moved:
        # A hub leaves a finding to the managed cluster that has its own copy.
        hubs = {family[-1].cluster_id for family in found if len(family) > 1}
        for other in Cluster.objects.filter(pk__in=ids_in((hubs | moved) - set(judged))):
            mark_changed(other, "policies")
    from_hub.note_changes(keys, judged)
    ledger.save()


def _earliest_change(templates: Iterable[TemplateFacts], members: Iterable[Membership]) -> datetime:
    """Return the start of the first bucket to recount. A snapshot is always recounted whole."""
    times = [template.changed_since for template in templates if template.changed_since]
    if any(member.captured_at for member in members):
        return BEGINNING
    micros = to_micros(max(BEGINNING, min(times, default=BEGINNING)))
    return from_micros(micros - micros % BUCKET_MICROS)


def _duplicates(
    families: Iterable[list[Replica]],
    templates: dict[Replica, list[TemplateFacts]],
    members: dict[int, Membership],
    outages: Outages,
) -> Iterable[tuple[Replica, tuple[int | None, int]]]:
    """Yield each copy that isn't the best of its family, with the best one's cluster and group.

    The best copy is one that can be trusted now. Of those, it has the longest history.
    """
    families = [family for family in families if len(family) > 1]
    ids = ids_in([it.pk for family in families for copy in family for it in templates[copy]])
    events = ComplianceEvent.objects.filter(template__in=ids).values_list("template__replica_key")
    oldest = dict(events.annotate(time=Min("time"))) if families else {}

    def preference(copy: Replica) -> tuple[bool, bool, float]:
        is_heard = not outages.unavailable_since(copy.cluster_id, copy.managed_cluster)
        exists = not all(template.gone for template in templates[copy])
        began = oldest[copy.key].timestamp() if copy.key in oldest else float("inf")
        return is_heard and members[copy.cluster_id].is_trusted, exists, -began

    for family in families:
        best = members[max(family, key=preference).cluster_id]
        yield from ((it, (best.pk, best.group)) for it in family if it.cluster_id != best.pk)
