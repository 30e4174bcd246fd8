"""This is the format for people. Each finding starts with a place that editors turn into a link."""

from collections.abc import Iterator

from django.core.management.color import color_style

from collectors.formats.formatting import counted
from collectors.manifests.input import Outcome
from collectors.subjects.judgement import Severity
from dashboard.config.terminal import printable


def everything_read(outcome: Outcome) -> Iterator[str]:
    for part in _findings, _notes, totals:
        yield from part(outcome)


def all_but_findings(outcome: Outcome) -> Iterator[str]:
    for part in _notes, unreadable, totals:
        yield from part(outcome)


def unreadable(outcome: Outcome) -> Iterator[str]:
    return (_line(str(error)) for error in outcome.unreadable)


def totals(outcome: Outcome) -> Iterator[str]:
    errors = counted(outcome.report.count(Severity.ERROR), "error")
    warnings = counted(outcome.report.count(Severity.WARNING), "warning")
    sentences = {
        f"{errors} and {warnings} in {counted(outcome.objects, 'object')}.": True,
        f"Silenced {counted(len(outcome.silenced), 'finding')}.": outcome.silenced,
        f"Passed over {counted(outcome.passed_over, 'other file')}.": outcome.passed_over,
        f"Excluded {counted(outcome.excluded, 'path')}.": outcome.excluded,
        "Some input couldn't be read.": outcome.unreadable,
    }
    yield _line(" ".join(sentence for sentence, applies in sentences.items() if applies))


def _findings(outcome: Outcome) -> Iterator[str]:
    style = color_style()
    for found in outcome.report.findings:
        paint = style.ERROR if found.severity is Severity.ERROR else style.WARNING
        place = printable(f"{found.file}:{found.line}:")
        what = " ".join(filter(None, [found.object, found.field, f"[{found.rule}]"]))
        yield f"{place} {paint(f'{found.severity} ({found.effect}):')} {_line(what)}"
        yield _line(f"    {found.message}")
        yield _line(f"    Fix: {found.advice}")


def _notes(outcome: Outcome) -> Iterator[str]:
    for found, reason in outcome.silenced:
        yield _line(f"{found.file}:{found.line}: silenced: {found.object} [{found.rule}] {reason}")
    for item in outcome.report.not_checked:
        place = f"{item.file}: " * bool(item.file)
        yield _line(f"{place}not checked: {item.object} [{item.rule}] {item.reason}")


def _line(text: str) -> str:
    return f"{printable(text)}\n"
