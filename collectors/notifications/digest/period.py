"""These queries give a digest its figures, for one rule and one period."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, F, Q, QuerySet, Sum
from django.utils.functional import cached_property

from collectors.clusters.models import Cluster, ClusterQuerySet, Gap
from collectors.clusters.trust import Trust, with_sources
from collectors.events.models import Event, Observation
from collectors.events.occurrences import Span
from collectors.fields import to_micros
from collectors.findings.answers import Answer, answers_for
from collectors.findings.models import Finding
from collectors.notifications.findings.faults import MAY_SHARE_FAULT, without_repeats
from collectors.notifications.findings.waivers import waived_among
from collectors.notifications.models import Rule
from collectors.policies.models import ComplianceEvent
from collectors.subjects.summary import Summary, Tone


@dataclass(frozen=True)
class Period:
    rule: Rule
    start: datetime
    end: datetime
    # A finding with a higher id is new, even if its evidence dates it before the start.
    last_finding: int | None = None

    @cached_property
    def chosen(self) -> ClusterQuerySet:
        return self.rule.chosen_clusters()

    @cached_property
    def clusters(self) -> list[Cluster]:
        return with_sources(self.chosen)

    @cached_property
    def answers(self) -> dict[int, dict[str, Answer]]:
        return answers_for(self.clusters)

    @cached_property
    def opened(self) -> list[Finding]:
        last = self.last_finding
        is_new = Q(since__gte=self.start) if last is None else Q(pk__gt=last)
        return without_repeats(self._unwaived(is_new))

    @cached_property
    def closed(self) -> list[Finding]:
        """A fault hasn't closed while another subject still reports it."""
        still_open = self.rule.chosen_findings().filter(MAY_SHARE_FAULT, until=None)
        closed = self._unwaived(Q(until__gte=self.start, until__lt=self.end))
        return without_repeats(closed, known=still_open.defer("details"))

    def blocked(self) -> list[tuple[Cluster, Summary]]:
        summaries = ((it, self.answers[it.pk]["upgrades"].summary) for it in self.clusters)
        return [(cluster, summary) for cluster, summary in summaries if summary.tone == Tone.BAD]

    def ending_support(self) -> QuerySet[Finding]:
        """The rule's filters on findings don't apply, as the digest always has this section."""
        found = Finding.objects.filter(subject="upgrades", check_name="support", until=None)
        return found.filter(cluster__in=self.chosen.order_by()).prefetch_related("cluster")

    def events_by_policy(self) -> Counter[str]:
        """Count the compliance events. A replica that a hub reports too counts once."""
        events = ComplianceEvent.objects.reported().filter(
            cluster__in=self.chosen.order_by(),
            time__gte=self.start,
            time__lt=self.end,
            template__duplicate_of=None,
        )
        return Counter(dict(events.values_list("template__policy").annotate(Count("pk"))))

    def warnings_by_reason(self) -> Counter[tuple[str, str]]:
        """Count the occurrences for each reason and kind, as the explorer's Patterns tab does."""
        start = to_micros(self.start)
        events = Event.objects.filter(
            cluster__in=self.chosen.order_by(), type="Warning", last_seen__gte=self.start
        )
        firsts = events.filter(first_seen__gte=self.start).values_list("reason", "kind")
        repeats = Observation.objects.filter(
            event__in=events.filter(count__gt=1), seen__gte=start, total__gt=F("before")
        )
        group = "event__reason", "event__kind"
        within = repeats.filter(since__gte=start).values_list(*group)
        counts: Counter[tuple[str, str]] = Counter()
        for rows in (
            firsts.annotate(n=Count("pk")),
            within.annotate(n=Sum(F("total") - F("before"))),
        ):
            counts.update({(reason, kind): count for reason, kind, count in rows})
        for reason, kind, *row in repeats.filter(since__lt=start).values_list(
            *group, *Span._fields
        ):
            span = Span(*row)
            counts[reason, kind] += span.total - span.before - span.occurrences_before(start)
        return +counts

    @cached_property
    def blind_spots(self) -> dict[str, list[str]]:
        """Return the names of the clusters that each reason for missing evidence applies to."""
        gaps = Gap.objects.filter(cluster__in=self.chosen.order_by(), end__gt=self.start)
        with_gaps = set(gaps.values_list("cluster", flat=True).distinct())
        spots: dict[str, list[str]] = {}
        for cluster in self.clusters:
            reasons = _brief_doubts(
                Trust.of_all(it.trust for it in self.answers[cluster.pk].values())
            )
            reasons += ["Gaps in collection"] * (cluster.pk in with_gaps)
            reasons += ["Added during the period"] * (cluster.created_at > self.start)
            is_cut = cluster.retention_days < (self.end - self.start).days
            for reason in dict.fromkeys(
                reasons + ["Retention is shorter than the period"] * is_cut
            ):
                spots.setdefault(reason, []).append(cluster.name)
        return spots

    def _unwaived(self, condition: Q) -> list[Finding]:
        found = self.rule.chosen_findings().filter(condition).defer("details")
        findings = list(found.prefetch_related("cluster"))
        waived = waived_among([it for it in findings if it.until], self.end)
        return [it for it in findings if it.pk not in waived]


def _brief_doubts(trust: Trust) -> list[str]:
    """Return a few words for each doubt. A failure that strikes several sources is given once."""
    alike = defaultdict(list)
    for doubt in trust.doubts:
        alike[doubt.brief.rpartition(": ")[2]].append(doubt.brief)
    return [f"Several sources: {it}" if len({*each}) > 1 else each[0] for it, each in alike.items()]
