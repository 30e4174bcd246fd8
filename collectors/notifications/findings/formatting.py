"""This formats the news of some findings as one message, with a paragraph for each problem."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Count

from collectors.findings.answers import check_findings
from collectors.findings.models import Finding
from collectors.formats.formatting import counted, listed
from collectors.notifications.models import Rule
from collectors.notifications.models.notice import News
from collectors.notifications.text import Draft, Level, link, moment, plain
from collectors.subjects.judgement import Severity

# This many problems are shown in full, and this many more by their titles.
SHOWN_IN_FULL, SHOWN_BY_TITLE = 10, 15
NAMES_SHOWN = 5
_LEVELS = {Severity.ERROR: Level.FAILURE, Severity.WARNING: Level.WARNING}
_FLAPS = "It keeps opening and closing. You will hear of it again once it is steady for an hour."


class Item(NamedTuple):
    news: News
    finding: Finding


@dataclass(frozen=True)
class Problem:
    """These findings have the same check, title and news. The worst of them is first."""

    news: News
    findings: list[Finding]

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def clusters(self) -> list[str]:
        return sorted({it.managed_cluster or it.cluster.name for it in self.findings})

    @property
    def headline(self) -> str:
        clusters, title = self.clusters, plain(self.first.title, 150)
        place = counted(len(clusters), "cluster") if clusters[1:] else plain(clusters[0], 100)
        return f"{self.news}: {title}, on {place}"


def draft_of(
    rule: Rule, items: Sequence[Item], *, is_summary: bool = False, is_replay: bool = False
) -> Draft:
    problems = problems_in(items)
    shown = problems[:SHOWN_IN_FULL]
    # A replay shows last week's messages, so it leaves out today's doubts and counts.
    present = [] if is_replay else [it.first for it in shown]
    doubts = {it.finding.pk: it.doubt for it in check_findings(present)}
    alike = rule.chosen_findings().filter(until=None, group__in=[it.group for it in present])
    open_now = dict(alike.values_list("group").annotate(Count("pk")))
    paragraphs = [
        list(_in_full(rule, it, doubts.get(it.first.pk, ""), open_now.get(it.first.group, 0)))
        for it in shown
    ]
    if len(problems) == 1:
        return Draft.of(problems[0].headline, paragraphs, _level(items))
    headed = [[it.headline, *lines] for it, lines in zip(shown, paragraphs, strict=True)]
    rest = [f"- {it.headline}" for it in problems[SHOWN_IN_FULL : SHOWN_IN_FULL + SHOWN_BY_TITLE]]
    if (more := len(problems) - SHOWN_IN_FULL - SHOWN_BY_TITLE) > 0:
        rest.append(f"- And {counted(more, 'more problem')}")
    closed = "closed" * all(item.news.is_over for item in items)
    everything = ["All findings:", findings_link(rule, (it for _, it in items), state=closed)]
    return Draft.of(_title(items, is_summary), [*headed, rest, everything], _level(items))


def problems_in(items: Iterable[Item]) -> list[Problem]:
    """Group the items. What is still wrong comes first, then the worst and most widespread."""
    grouped = defaultdict(list)
    for news, finding in sorted(items, key=lambda it: (it.finding.severity_rank, it.finding.pk)):
        grouped[news, finding.group].append(finding)
    return sorted(
        (Problem(news, findings) for (news, _), findings in grouped.items()),
        key=lambda it: (it.news.is_over, it.first.severity_rank, -len(it.findings)),
    )


def findings_link(rule: Rule, findings: Iterable[Finding], **more: Any) -> str:
    """Link to the findings page, with those of the rule's filters that hide none of these."""
    severities = [it.value for it in Severity if it.rank <= Severity(rule.severity).rank]
    filters = {
        "severity": severities if len(severities) < len(Severity) else [],
        "subject": rule.subjects,
        "check": rule.checks,
    }
    # The page's filters on clusters would leave out what a hub finds on its managed clusters.
    if not any(it.managed_cluster for it in findings):
        filters |= {"cluster": rule.clusters, "label": rule.labels}
    return link("/findings/", **{**filters, **more})


def _title(items: Sequence[Item], is_summary: bool) -> str:
    counts = Counter(item.news for item in items)
    parts = [f"{counts[it]:,} {it[0].lower()}{it[1:]}" for it in News if counts[it]]
    clusters = {it.managed_cluster or it.cluster.name for _, it in items}
    place = counted(len(clusters), "cluster") if len(clusters) > 1 else plain(min(clusters), 100)
    return f"{'Summary of findings' if is_summary else 'Findings'} on {place}: {', '.join(parts)}"


def _in_full(rule: Rule, problem: Problem, doubt: str, open_now: int) -> Iterator[str]:
    first, findings, news = problem.first, problem.findings, problem.news
    yield _names("Cluster", problem.clusters)
    if any(it.kind != "Cluster" for it in findings):
        yield _names("Object", sorted({_object(it) for it in findings}))
    yield f"Severity: {first.severity}"
    is_example = any(it.message != first.message for it in findings)
    example = f", as on {plain(first.managed_cluster or first.cluster.name, 100)}" * is_example
    yield f"{'What was wrong' if news.is_over else 'Problem'}{example}: {plain(first.message)}"
    if news is News.FLAPPING:
        yield _FLAPS
    if not news.is_over:
        yield f"Fix: {plain(first.fix)}"
    elif first.until:
        yield f"It was open from {moment(first.since)} to {moment(first.until)}."
    if doubt:
        yield f"This can't be confirmed at present: {plain(doubt)}."
    shown_open = sum(not it.until for it in findings)
    if (others := open_now - shown_open) > 0:
        yield f"Other findings of this problem that are open: {others:,}"
    if len(findings) == 1:
        yield link(first.url)
    else:
        closed = {} if shown_open else {"state": "closed", "severity": []}
        yield findings_link(rule, findings, group=first.group, **closed)


def _names(noun: str, names: list[str]) -> str:
    label = f"{noun}s ({len(names):,})" if names[1:] else noun
    shown = [plain(name, 150) for name in names[:NAMES_SHOWN]]
    return f"{label}: {listed([*shown, *names[NAMES_SHOWN:]], NAMES_SHOWN)}"


def _object(finding: Finding) -> str:
    # A hub keeps each replica in a namespace that only repeats the managed cluster's name.
    namespace = finding.namespace if finding.namespace != finding.managed_cluster else ""
    return f"{finding.kind} {'/'.join(filter(None, [namespace, finding.name]))}"


def _level(items: Sequence[Item]) -> Level:
    if still_wrong := [it.finding.severity for it in items if not it.news.is_over]:
        return _LEVELS.get(min(still_wrong, key=lambda it: it.rank), Level.INFO)
    return Level.SUCCESS if all(it.news is News.RESOLVED for it in items) else Level.INFO
