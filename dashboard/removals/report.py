"""This module writes a cluster's readiness as Markdown, to paste into a change ticket."""

from collections.abc import Iterable, Iterator, Sequence

from collectors.formats.formatting import counted, duration
from collectors.removals.readiness.api_use import ApiUse
from collectors.removals.readiness.callers import Standing
from collectors.removals.readiness.verdict import Readiness
from dashboard.web.markdown import as_text


def markdown_report(cluster: str, readiness: Readiness) -> str:
    return "\n".join(_lines(cluster, readiness)) + "\n"


def _lines(cluster: str, readiness: Readiness) -> Iterator[str]:
    evidence = readiness.evidence
    verdict = readiness.headline if readiness.is_past else readiness.verdict + readiness.qualifier
    yield f"# Upgrade of {as_text(cluster)} to {readiness.target_name}: {verdict}"
    basis = "From a snapshot captured" if evidence.is_snapshot else "As of"
    yield (
        f"\n{basis} {evidence.now:%Y-%m-%d %H:%M} UTC. "
        f"The cluster runs {evidence.version_name or 'an unknown version'}. "
        f"Requests are those of the {duration(evidence.window)} before. "
        "This covers removed APIs and OpenShift's gates, and nothing else. "
        "The preflight command has the whole checklist.\n"
    )
    for reason in readiness.reasons:
        yield f"- **{reason.verdict}**: {as_text(reason.text)}"
        if reason.command:
            yield f"\n  ```\n  {reason.command}\n  ```\n"
    yield from (f"- **note**: {as_text(doubt.text)}" for doubt in readiness.caveats)
    if readiness.in_use:
        yield from _totals(readiness.in_use)
    for use in readiness.in_use:
        yield from _api(use, readiness)
    if readiness.coverage.by_source:
        yield "\n## Sources\n"
        for source, time in readiness.coverage.by_source.items():
            yield f"- {source.label}: {duration(time)}"


def _totals(in_use: Sequence[ApiUse]) -> Iterator[str]:
    def counts(*uses: ApiUse) -> list[str]:
        callers = [caller for use in uses for caller in use.callers]
        blocking = [caller for caller in callers if caller.standing is Standing.BLOCKS]
        users = (len({caller.user for caller in each}) for each in (callers, blocking))
        return [f"{number:,}" for number in (*users, sum(use.requests for use in uses))]

    yield "\n## Totals\n\n| API | Callers | Blocking callers | Requests |\n|---|--:|--:|--:|"
    yield from (_row([str(use.api), *counts(use)]) for use in in_use)
    yield _row(["Total", *counts(*in_use)])


def _api(use: ApiUse, readiness: Readiness) -> Iterator[str]:
    yield f"\n## {as_text(str(use.api))}\n"
    if use.removed_in:
        yield f"Removed in {readiness.name(use.removed_in)}."
    yield f"It had {counted(use.requests, 'request')}. {as_text(use.advice.text)}"
    if use.writers.objects:
        yield f"Written with this version: {counted(use.writers.objects, 'stored object')}."
    if use.writers.releases:
        yield f"In these Helm releases: {as_text(', '.join(use.writers.releases))}."
    if use.callers:
        yield "\n| Caller | Owner | Requests | Last call (UTC) | Standing |\n|---|---|--:|---|---|"
    for caller in use.callers:
        yield _row(
            [
                caller.user or caller.name,
                caller.owner or "",
                f"{caller.requests:,}",
                f"{caller.last_call:%Y-%m-%d %H:%M}",
                f"{caller.standing}: {caller.why}",
            ]
        )


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(as_text, cells))} |"
