"""These make small fleets, and read what the pages and the command say of them."""

import csv
import io
from datetime import UTC, datetime

from django.core.management import call_command

from collectors.clusters.models import Cluster
from tests.removals.made import HOUR, NOW, PODS, audit_event, lines
from tests.removals.storing import store_audit_log


def snapshot(name, *events, hours=24, **fields):
    fields = {"kubernetes_version": "1.25"} | fields
    cluster = Cluster.objects.create(name=name, access="snapshot", captured_at=NOW, **fields)
    add_log(cluster, *events, hours=hours, end=NOW)
    return cluster


def add_log(cluster, *events, hours=24, end=None):
    """Store an unfiltered audit log of these hours, which also holds the events."""
    ordinary = [audit_event(PODS, at=(end or datetime.now(UTC)) - n * HOUR) for n in range(hours)]
    store_audit_log(cluster, io.BytesIO(lines([*ordinary, *events])))


def text_of(response):
    return " ".join(response.getvalue().decode().split())


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode())))


def run_readiness(*arguments):
    output = io.StringIO()
    try:
        call_command("readiness", *arguments, stdout=output)
    except SystemExit as stop:
        return stop.code, output.getvalue()
    return 0, output.getvalue()
