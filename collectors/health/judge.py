"""This judges whether each cluster is well now."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from collectors.clusters.models import Cluster
from collectors.formats.formatting import counted, listed
from collectors.health.checks import condition_problems, due_ready_at, is_decided, stall_problem
from collectors.health.parts import OPENSHIFT_KINDS, Parts, name_of, parts_of
from collectors.health.progress import Progress, progress_of
from collectors.health.sources import SOURCE_OF
from collectors.objects.conditions import condition
from collectors.objects.kinds import NODE
from collectors.storage.bulk import chunks
from collectors.subjects.judgement import Judgement, Problem, Severity
from collectors.subjects.summary import Summary, Tone
from collectors.upgrades.kinds import OPERATOR
from collectors.upgrades.load import CLUSTERS_AT_ONCE

SEVERITIES = Severity.ERROR, Severity.WARNING
_SOURCES = ["version", *(SOURCE_OF[kind] for kind in (NODE, *OPENSHIFT_KINDS))]


def judge(clusters: Sequence[Cluster]) -> dict[int, Judgement]:
    return {
        parts.cluster.pk: _judgement(parts)
        for batch in chunks(clusters, CLUSTERS_AT_ONCE)
        for parts in parts_of(batch)
    }


def _judgement(parts: Parts) -> Judgement:
    cluster, progress = parts.cluster, progress_of(parts)
    problems, now = list(condition_problems(parts)), cluster.now()
    if progress and progress.is_stalled:
        problems.append(stall_problem(parts, progress))
    deadlines = [*map(due_ready_at, parts.items(NODE)), progress.stalls_at if progress else None]
    coming = [time for time in deadlines if time and time > now and not cluster.is_snapshot]
    summary, counts = _summary(parts, problems, progress), Counter(it.severity for it in problems)
    is_whole = not _unknowns(parts)
    return Judgement(
        summary,
        problems,
        sources=_SOURCES if parts.is_openshift else _SOURCES[:2],
        valid_until=min(coming, default=None),
        figures={it.value: counts[it] for it in SEVERITIES if counts[it] or is_whole},
        can_close=partial(is_decided, parts),
    )


def _summary(parts: Parts, problems: list[Problem], progress: Progress | None) -> Summary:
    cluster = parts.cluster.name
    if problems:
        worst = min(problems, key=lambda problem: problem.severity.rank)
        tone = Tone.BAD if worst.severity == Severity.ERROR else Tone.WARN
        url = f"/findings/?cluster={cluster}&subject=health"
        return Summary(tone, counted(len(problems), "problem"), url, worst.title, len(problems))
    url = f"/timeline/?cluster={cluster}"
    if unknowns := _unknowns(parts):
        return Summary(Tone.UNKNOWN, "Unknown", url, unknowns)
    nodes, operators = len(parts.items(NODE)), len(parts.items(OPERATOR))
    if not nodes and not operators:
        return Summary(Tone.NONE, "No nodes", url)
    if progress:
        return Summary(Tone.OK, "Updating", url, progress.update.title)
    if starting := sum(bool(due_ready_at(node)) for node in parts.items(NODE)):
        return Summary(Tone.OK, "Updating", url, f"{counted(starting, 'node')} starting")
    counts = [counted(nodes, "node"), *[counted(operators, "operator")] * bool(operators)]
    return Summary(Tone.OK, "Healthy", url, ", ".join(counts))


def _unknowns(parts: Parts) -> str:
    """Say what keeps the cluster from being known to be well, if anything does."""
    if parts.unread:
        return f"Not read: {listed([f'{kind.name}s' for kind in parts.unread], 4)}"
    silent = [
        name_of(item)
        for kind, name in ((NODE, "Ready"), (OPERATOR, "Available"))
        for item in parts.items(kind)
        if condition(item, name).status not in ("True", "False") and not due_ready_at(item)
    ]
    return f"No state is reported for {listed(silent, 2)}" if silent else ""
