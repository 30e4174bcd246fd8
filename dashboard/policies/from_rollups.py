"""This module adds up each policy's churn from the rollups.

A live cluster's window begins and ends part of the way through a bucket. Those few minutes are
counted from the stored history, so the numbers are exact.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from django.db.models import Count, F, Min, Q, QuerySet, Sum, Value

from collectors.clusters.models import Cluster
from collectors.fields import micros, to_micros
from collectors.policies.causes import NOISE
from collectors.policies.models import ComplianceEvent, Membership, Rollup, Span, StateInterval
from collectors.policies.rollups.measures import BUCKET_MICROS, LONGEST_RANGE, Measure
from collectors.policies.tracker import OVERFLOW
from collectors.policies.window import MICROSECOND, Window
from collectors.storage.bulk import ids_in
from dashboard.policies.churn import SPARKLINE_STEPS, Policy
from dashboard.policies.from_history import BY_POLICY, MEANING

# The part buckets at the two ends of a range must not overlap.
SHORTEST_RANGE = 2 * BUCKET_MICROS * MICROSECOND
# In a shorter range, a sparkline's steps would be finer than the buckets.
SHORTEST_SPARKLINE = SPARKLINE_STEPS * BUCKET_MICROS * MICROSECOND


@dataclass(frozen=True)
class _BucketRange:
    """This holds some rollups, and the window in the time by which their buckets are numbered."""

    rollups: Q
    start: int
    end: int

    @property
    def first_bucket(self) -> int:
        """Return the first bucket that lies wholly in the window."""
        return -(-self.start // BUCKET_MICROS)

    @property
    def last_bucket(self) -> int:
        """Return the bucket that the end of the window falls in."""
        return self.end // BUCKET_MICROS

    @property
    def rows(self) -> QuerySet[Rollup]:
        return Rollup.objects.filter(self.rollups, bucket__gte=self.first_bucket)


class Rollups:
    """This reads the rollups that hold exactly the policies of some clusters."""

    def __init__(self, live: list[int], snapshots: list[int], window: Window, own: int = 0) -> None:
        """`live` and `snapshots` list groups. `own` is a cluster's id if its own group is read."""
        length, now = (window.length or timedelta(0)) // MICROSECOND, to_micros(window.now)
        groups = live + snapshots
        others = Membership.objects.exclude(group__in=groups).values_list("group", flat=True)
        # Listing the groups to count, rather than those to skip, lets the index serve the bucket.
        counted = Q(duplicate_group__in=[0] if own else [0, *others.distinct()])
        self._live = _BucketRange(counted & Q(group__in=live), now - length, now) if live else None
        of_snapshots = (
            _BucketRange(counted & Q(group__in=snapshots), -length, 0) if snapshots else None
        )
        self._ranges = [period for period in (self._live, of_snapshots) if period]
        self._own, self._live_groups, self._groups = own, live, groups
        self.standards: set[str] = set()
        self.has_activity = length * MICROSECOND >= SHORTEST_SPARKLINE

    @classmethod
    def covering(cls, clusters: QuerySet[Cluster], window: Window) -> Self | None:
        """Return None if the rollups can't give these clusters' numbers for this window."""
        length = window.length or timedelta.max
        if window.since or window.until or not SHORTEST_RANGE <= length <= LONGEST_RANGE:
            return None
        is_listed = Q(cluster__in=clusters.values("pk"))
        groups = Membership.objects.values("group").annotate(
            size=Count("*"),
            listed=Count("pk", filter=is_listed),
            snapshots=Count("captured_at"),
            days=Min("retention_days"),
        )
        listed = [group for group in groups if group["listed"]]
        if any(length.days > it["days"] and not it["snapshots"] for it in listed):
            return None  # The rollups still count events that retention has deleted.
        own, first_two = 0, list(Membership.objects.filter(is_listed)[:2])
        if len(first_two) == len(listed) == 1 and first_two[0].own_group:
            own, listed[0]["group"] = first_two[0].cluster_id, first_two[0].own_group
        elif any(group["listed"] < group["size"] for group in listed):
            return None
        live = [group["group"] for group in listed if not group["snapshots"]]
        return cls(live, [it["group"] for it in listed if it["snapshots"]], window, own)

    def policies(self) -> dict[int, Policy]:
        policies: defaultdict[int, Policy] = defaultdict(Policy)
        for period in self._ranges:
            before_end = Q(bucket__lt=period.last_bucket)
            sums = period.rows.values_list("policy_key", "measure").annotate(
                total=Sum("count"),
                ended=Sum("count", filter=before_end, default=0),
                buckets=Sum(
                    F("count") * (period.last_bucket - F("bucket")), filter=before_end, default=0
                ),
                offsets=Sum("offset", filter=before_end, default=0),
            )
            for key, measure, count, ended, buckets, offsets in sums:
                # An interval's length is how far its end is into the window, less how far its
                # start is. This is the sum of how far each such time falls short of the end.
                short = ended * (period.end % BUCKET_MICROS) + buckets * BUCKET_MICROS - offsets
                self._add(
                    policies[key], measure, count, count * (period.end - period.start) - short
                )
        if self._live:
            self._add_partial_buckets(self._live, policies)
        return {key: it for key, it in policies.items() if it.severities or it.former_severities}

    def add_activity(self, policies: Mapping[int, Policy]) -> None:
        for period in self._ranges:
            step = (period.end - period.start) // SPARKLINE_STEPS // BUCKET_MICROS
            rows = period.rows.filter(measure=Measure.EVENTS, policy_key__in=policies)
            ages = rows.annotate(age=(period.first_bucket - F("bucket")) / Value(step))
            for key, age, count in ages.values_list("policy_key", "age").annotate(Sum("count")):
                policies[key].events_by_age[max(0, SPARKLINE_STEPS - 1 + age)] += count

    def _add(self, policy: Policy, measure: str, count: int, time: int) -> None:
        name, _, subject = measure.partition(" ")
        match name:
            case Measure.INTERVAL:
                policy.add_time(subject, time)
            case Measure.EVENTS:
                policy.events += count
            case Measure.NOISE:
                policy.noisy_events += count
            case Measure.MEANING:
                policy.distinct_meanings.add(tuple(map(int, subject.split())))
            case Measure.OVERFLOW:
                policy.lower_bound = True
            case Measure.REPLICAS:
                policy.replicas += Counter({subject: count})
            case Measure.SEVERITY:
                policy.severities.add(subject)
            case Measure.FORMER_SEVERITY:
                policy.former_severities.add(subject)
            case Measure.RECREATED:
                policy.recreated = True
            case Measure.STANDARD:
                self.standards.add(subject)

    def _add_partial_buckets(self, period: _BucketRange, policies: Mapping[int, Policy]) -> None:
        head = period.start, period.first_bucket * BUCKET_MICROS - 1
        members = Membership.objects.filter(group__in=self._live_groups)
        ids = [self._own] if self._own else list(members.values_list("cluster", flat=True))
        listed = Q(cluster__in=ids_in(ids, by_index=True))
        events = ComplianceEvent.objects.reported().filter(listed, time__range=head)
        for key, cause, *meaning, count in self._counted(events, "cause", *MEANING):
            policies[key].events += count
            if self.has_activity:
                policies[key].events_by_age[SPARKLINE_STEPS - 1] += count
            policies[key].noisy_events += count * (cause in NOISE)
            policies[key].distinct_meanings.add(tuple(meaning))
        if not all(policy.lower_bound for policy in policies.values()):
            overflows = Span.objects.filter(listed, kind=OVERFLOW, end__range=head)
            for key, _ in self._counted(overflows):
                policies[key].lower_bound = True
        tail = period.last_bucket * BUCKET_MICROS, period.end
        for column, sign in (("start", -1), ("end", 1)):
            in_head, in_tail = (Q(**{f"{column}__range": part}) for part in (head, tail))
            for key, state, count, short in self._counted(
                StateInterval.objects.filter(in_head | in_tail),
                "state",
                count=Count("pk", filter=in_head),
                short=Sum(period.end - micros(column)),
            ):
                policies[key].add_time(state, sign * (count * (period.end - period.start) - short))

    def _counted(self, rows: QuerySet[Any], *columns: str, **totals: Any) -> Iterable[Any]:
        """Group by policy the rows of the live clusters' templates that these rollups count."""
        if self._own:
            # The sum hides the cluster's index, as the index of times is the one to use.
            rows = rows.alias(owner=F("template__cluster") + 0).filter(owner=self._own)
        else:
            rows = rows.filter(template__group__in=self._live_groups)
            rows = rows.exclude(template__duplicate_group__in=self._groups)
        totals = totals or {"count": Count("*")}
        return list(rows.values_list(BY_POLICY, *columns).annotate(**totals))
