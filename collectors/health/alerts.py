"""This reads the firing alerts in Prometheus's rules, as a must-gather saves them."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import BinaryIO

from django.db import transaction

from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.findings.changes.moments import record_moments
from collectors.findings.models import Change, ChangeTone, Lane
from collectors.formats.decoding import Object, decode_json, objects_at, parse_time, text_at
from collectors.formats.labels import labels_at
from collectors.subjects.file_kinds import LogKind, ScannedLog, Tally

MAX_BYTES = 32 * 2**20
_OPENING = re.compile(rb'\s*\{\s*("status"\s*:\s*"success"\s*,\s*)?"data"\s*:\s*\{\s*"groups"\s*:')
_TONES = {"critical": ChangeTone.BAD, "warning": ChangeTone.WARN}


def _scan(stream: BinaryIO, keep: Callable[[Object], None]) -> ScannedLog:
    if len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
        return ScannedLog(_store, broken_lines={1: f"these rules are over {MAX_BYTES >> 20} MiB"})
    try:
        groups = objects_at(decode_json(data), "data", "groups")
    except ValueError as error:
        return ScannedLog(_store, broken_lines={1: str(error)})
    rules = [rule for group in groups for rule in objects_at(group, "rules")]
    times = [parse_time(rule.get("lastEvaluation")) for rule in rules]
    for alert in (alert for rule in rules for alert in objects_at(rule, "alerts")):
        if alert.get("state") == "firing" and (since := parse_time(alert.get("activeAt"))):
            times.append(since)
            keep(alert)
    known = [time for time in times if time]
    return ScannedLog(_store, min(known, default=None), max(known, default=None))


@transaction.atomic
def _store(cluster: Cluster, alerts: Iterable[Object], captured_at: datetime) -> Tally:
    cluster.lock()
    changes = [_change(cluster, alert, captured_at) for alert in alerts]
    stored = len(record_moments(cluster, changes))
    return Tally(stored, len(changes) - stored)


def _change(cluster: Cluster, alert: Object, captured_at: datetime) -> Change:
    """An alert ends at the capture, as the file can't say whether it went on firing."""
    labels = labels_at(alert, "labels")
    since = parse_time(alert["activeAt"]) or captured_at
    # The summary is the same for all of a rule's alerts. The others name the pod or the node.
    texts = (text_at(alert, "annotations", key) for key in ("description", "message", "summary"))
    return Change(
        series=digest(cluster.pk, Lane.ALERTS, sorted(labels.items())),
        time=since,
        until=max(since, captured_at),
        lane=Lane.ALERTS,
        kind="Alert",
        namespace=labels.get("namespace", ""),
        name=labels.get("alertname", ""),
        what=labels.get("alertname", ""),
        after="firing",
        message=next(filter(None, texts), ""),
        tone=_TONES.get(labels.get("severity", ""), ChangeTone.NONE),
        node=labels.get("node", ""),
    )


LOG_KIND = LogKind("Firing alerts", lambda head: bool(_OPENING.match(head)), _scan)
