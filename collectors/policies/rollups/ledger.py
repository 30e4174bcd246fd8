"""This module adds replicas' counts to the rollups, and subtracts them when they change or go."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import msgspec
from django.db.models import QuerySet

from collectors.clusters.models import Cluster
from collectors.policies.models import Contribution, Membership, Rollup
from collectors.policies.rollups.measures import BUCKETS_A_DAY
from collectors.storage import bulk

# A count is a bucket, a measure, how many there were, and the sum of their offsets in the bucket.
Count = tuple[int, str, int, int]

_KEY = "group", "duplicate_group", "bucket", "policy_key", "measure"
_decode = msgspec.json.Decoder(list[Count]).decode


class Share(NamedTuple):
    """A share says which rollups a replica's counts are added to."""

    cluster_id: int
    replica_key: int
    policy_key: int
    duplicate_group: int


class Ledger:
    """A ledger collects one transaction's changes to the rollups. The clusters must be locked."""

    def __init__(self, memberships: Mapping[int, Membership]) -> None:
        self._memberships = memberships
        self._changes: defaultdict[tuple[int, int, int, int, str], list[int]]
        self._changes = defaultdict(lambda: [0, 0])
        self._counts: defaultdict[Share, list[Count]] = defaultdict(list)

    def take_back(self, rows: QuerySet[Contribution], first_bucket: int | None = None) -> None:
        """Subtract these contributions, or only their part from one bucket on."""
        if first_bucket is not None:
            rows = rows.filter(day__gte=first_bucket // BUCKETS_A_DAY)
        for *columns, encoded in rows.values_list(*Share._fields, "counts").iterator():
            share, counts = Share(*columns), _decode(encoded)
            self._change(share, counts, -1)
            if first_bucket is not None:
                self.add(share, [count for count in counts if count[0] < first_bucket])
        rows.delete()

    def add(self, share: Share, counts: list[Count]) -> None:
        self._change(share, counts, 1)
        self._counts[share] += counts

    def save(self) -> None:
        columns = *Share._fields, "day", "counts"
        bulk.insert(Contribution._meta.db_table, columns, list(self._contributions()))
        # Clusters share rollups. Writers that change them in one order can't deadlock.
        changes = sorted((*key, *sums) for key, sums in self._changes.items() if any(sums))
        table, key = Rollup._meta.db_table, ", ".join(f'"{column}"' for column in _KEY)
        ending = (
            f'ON CONFLICT ({key}) DO UPDATE SET "count" = {table}."count" + excluded."count", '
            f'"offset" = {table}."offset" + excluded."offset" RETURNING id, "count", "offset"'
        )
        saved = bulk.insert(table, (*_KEY, "count", "offset"), changes, ending)
        if empty := [pk for pk, count, offset in saved if not count and not offset]:
            Rollup.objects.filter(pk__in=bulk.ids_in(empty)).delete()

    def _change(self, share: Share, counts: list[Count], sign: int) -> None:
        membership = self._memberships[share.cluster_id]
        groups = [(membership.group, share.duplicate_group)]
        groups += [(membership.own_group, 0)] if membership.own_group else []
        for group, duplicate_group in groups:
            for bucket, measure, count, offset in counts:
                sums = self._changes[group, duplicate_group, bucket, share.policy_key, measure]
                sums[0] += sign * count
                sums[1] += sign * offset

    def _contributions(self) -> Iterable[bulk.Row]:
        for share, counts in self._counts.items():
            days = defaultdict(list)
            for count in sorted(counts):
                days[count[0] // BUCKETS_A_DAY].append(count)
            for day, of_day in days.items():
                yield *share, day, msgspec.json.encode(of_day).decode()


def lock_clusters(ids: Collection[int]) -> list[int]:
    """Lock the clusters, in the order that every writer uses, and return those that exist."""
    clusters = Cluster.objects.filter(pk__in=bulk.ids_in(ids)).order_by("pk")
    return list(clusters.select_for_update(no_key=True).values_list("pk", flat=True))


def withdraw(clusters: Collection[int], **only: object) -> None:
    """Subtract these clusters' replicas that match `only`. The clusters must be locked."""
    if memberships := Membership.objects.in_bulk(clusters):
        ledger = Ledger(memberships)
        ledger.take_back(Contribution.objects.filter(cluster__in=memberships, **only))
        ledger.save()
