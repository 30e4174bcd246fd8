"""A cluster's readiness as Markdown, to paste into a change ticket."""

import re
from collections.abc import Iterable, Iterator

from collectors.formats.formatting import counted, duration
from collectors.removals.readiness.api_use import ApiUse
from collectors.removals.readiness.verdict import Readiness

# What could start markup, a table cell, a link or a mention.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#!$@]|:(?=//)|(?<=www)\.")


def markdown_report(cluster: str, readiness: Readiness, *, snapshot: bool = False) -> str:
    return "\n".join(_lines(cluster, readiness, snapshot)) + "\n"


def _lines(cluster: str, readiness: Readiness, snapshot: bool) -> Iterator[str]:
    evidence = readiness.evidence
    yield f"# Upgrade of {_text(cluster)} to {readiness.target_name}: {readiness.verdict}"
    running = evidence.name(evidence.version) if evidence.version else "an unknown version"
    basis = "From a snapshot captured" if snapshot else "As of"
    yield (
        f"\n{basis} {evidence.now:%Y-%m-%d %H:%M} UTC. The cluster runs {running}. "
        f"Requests are those of the {duration(evidence.look_back)} before.\n"
    )
    for reason in readiness.reasons:
        yield f"- **{reason.verdict}**: {_text(reason.text)}"
        if reason.command:
            yield f"\n  ```\n  {reason.command}\n  ```\n"
    for finding in readiness.findings:
        yield from _finding(finding, readiness)
    if readiness.coverage.by_source:
        yield "\n## Sources\n"
        for source, time in readiness.coverage.by_source.items():
            yield f"- {source.label}: {duration(time)}"


def _finding(finding: ApiUse, readiness: Readiness) -> Iterator[str]:
    yield f"\n## {_text(str(finding.api))}\n"
    if finding.removed_in:
        yield f"Removed in {readiness.evidence.name(finding.removed_in)}."
    yield _text(finding.advice.text)
    if finding.writers.objects:
        yield f"Written with this version: {counted(finding.writers.objects, 'stored object')}."
    if finding.writers.releases:
        yield f"Deployed by Helm in: {_text(', '.join(finding.writers.releases))}."
    if finding.callers:
        yield "\n| Caller | Owner | Requests | Last call (UTC) | Standing |\n|---|---|--:|---|---|"
    for caller in finding.callers:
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
    return f"| {' | '.join(map(_text, cells))} |"


def _text(value: str) -> str:
    printable = "".join(char if char.isprintable() else " " for char in value)
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable.split()))
