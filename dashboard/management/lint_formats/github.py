"""This format is GitHub Actions' workflow commands, which annotate a pull request's lines."""

from collections.abc import Iterator

from collectors.manifests.input import Outcome
from dashboard.config.terminal import printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(outcome: Outcome) -> Iterator[str]:
    for error in outcome.unreadable:
        yield _command("error", error.problem, file=error.file, line=error.line, title="unreadable")
    for found in outcome.report.findings:
        message = f"{found.object} {found.field}: {found.message}\nFix: {found.advice}"
        yield _command(found.severity, message, file=found.file, line=found.line, title=found.rule)
    for item in outcome.report.not_checked:
        message, title = f"{item.object}: {item.reason}", f"not checked ({item.rule})"
        yield _command("notice", message, file=item.file, line=item.line, title=title)


def _command(level: str, message: str, **properties: object) -> str:
    given = (f"{key}={str(it).translate(_IN_PROPERTY)}" for key, it in properties.items() if it)
    return printable(f"::{level} {','.join(given)}::{message.translate(_IN_MESSAGE)}") + "\n"
