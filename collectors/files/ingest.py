"""Reads files into a cluster, through the same store code as a poll."""

from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import datetime

from django.conf import settings
from django.db import transaction

from collectors.files.inputs import Input
from collectors.files.limits import Refused
from collectors.files.routing import Route
from collectors.files.snapshots import Target
from collectors.files.summary import Summary
from collectors.files.survey import Survey
from collectors.findings.assessing import assess_cluster
from collectors.findings.validity import mark_changed, mark_outdated
from collectors.jobs.job import LeaseLost
from collectors.storage.database import Pause
from collectors.subjects import registry
from collectors.subjects.file_kinds import UNDATED

# Told the stage ("Reading" bytes, then "Storing" objects), how much is done and of how much.
# The total is 0 for a pipe.
Progress = Callable[[str, int, int], None]


def ingest(
    target: Target,
    inputs: Sequence[Input],
    at: datetime | None = None,
    progress: Progress = lambda *_: None,
) -> Summary:
    """Raises `Refused` if the input can't be used. A failure leaves no new cluster behind."""
    target.check()
    sizes = [file.size for source in inputs for file in source.files]
    survey = Survey(lambda kind, log: kind.read(target.cluster, log), at, settings.DATA_DIR)
    try:
        with closing(survey.spool):
            total = sum(sizes)
            survey.read(inputs, lambda done: progress("Reading", done, total))
            _store(survey, target, progress)
    except LeaseLost:
        raise  # another worker is filling the same cluster
    except BaseException as error:
        target.abandon()
        if isinstance(error, OSError):  # those of the input are in the summary
            raise Refused(f"{settings.DATA_DIR} can't be written: {error.strerror}.") from None
        raise
    mark_outdated([target.cluster])
    assess_cluster(target.cluster)
    return survey.summary


def _store(survey: Survey, target: Target, progress: Progress) -> None:
    summary, spool = survey.summary, survey.spool
    if not spool.count and not survey.has_log_records:
        raise _nothing_usable(summary)
    captures = survey.dating.captures()
    if latest := max(filter(None, captures), default=None):
        summary.captured_at, summary.dated_by = latest
        target.move_forward(latest.time)
    elif undated := [kind.kind for route in spool.files for kind in route if kind.needs_date]:
        raise Refused(
            f"Nothing in the input says when it was captured, and {undated[0]} objects have "
            "hours but no dates. Give the time with --at (on the upload page, “Captured at”)."
        )
    times = [capture.time if capture else UNDATED for capture in captures]
    done, pause = 0, Pause()
    for route in sorted(spool.files, key=_registration_order):
        for batch, captured in spool.batches(route, times.__getitem__):
            with transaction.atomic():
                cluster = target.hold()
                tallies = [kind.store(cluster, batch, captured) for kind in route]
                mark_changed(cluster)
            # Where two subjects take one object, it still counts once.
            summary.count(batch[0]["kind"], max(tallies, key=lambda one: (one.stored, one.known)))
            done += len(batch)
            progress("Storing", done, spool.count)
            pause.if_due()
    kept = any(tally.stored or tally.known for tally in summary.tallies.values())
    if not kept and not survey.has_log_records:
        raise _nothing_usable(summary)
    target.settle_version(summary.captured_at)
    if summary.first_loss:
        target.record_gap(summary.captured_at or UNDATED, summary.first_loss)


def _registration_order(route: Route) -> int:
    """So the version is stored first, and a subject's kinds in the order that it gave them."""
    return registry.file_kinds.index(route[0])


def _nothing_usable(summary: Summary) -> Refused:
    causes = summary.faults + summary.skips or ["It holds no files or records."]
    return Refused("Nothing in the input can be used:", *causes)
