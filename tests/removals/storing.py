"""This is apart from `made.py`, which the benchmarks import without Django."""

from datetime import UTC, datetime

from collectors.removals.store.audit import scan_audit_log


def store_audit_log(cluster, stream):
    """Store a log as `ingest` does, but without assessing the cluster afterwards."""
    calls = []
    return scan_audit_log(stream, calls.append).store(cluster, calls, datetime.now(UTC))
