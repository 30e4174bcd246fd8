"""Log collectors and exporters wrap objects in records of their own. This takes them out."""

from collections.abc import Callable
from typing import Any, NamedTuple

from collectors.fields import digest
from collectors.formats.decoding import Object, dig, parse_time, text_at


class Envelope(NamedTuple):
    """A record that has all of `keys` is such an envelope, and `open` returns what is in it."""

    keys: set[str]
    open: Callable[[Object], Any]


def _at(*path: str) -> Callable[[Object], Any]:
    return lambda record: dig(record, *path)


def _insights_event(record: Object) -> Object:
    """Insights keeps no event's name or object, so a name is made up from what it does keep."""
    fields = {key: record.get(key) for key in ("lastTimestamp", "reason", "message", "type")}
    identity = fields | {"lastTimestamp": str(parse_time(fields["lastTimestamp"]))}
    name = f"insights.{digest(*identity.values()) % 2**64:016x}"
    metadata = {"name": name, "namespace": text_at(record, "namespace")}
    return {"apiVersion": "v1", "kind": "Event", "metadata": metadata, **fields}


ENVELOPES = {
    "kubectl get --output-watch-events": Envelope({"type", "object"}, _at("object")),
    "Event Router": Envelope({"verb", "event"}, _at("event")),
    "Event Router in OpenShift Logging": Envelope({"kubernetes"}, _at("kubernetes", "event")),
    "Google Cloud Logging": Envelope({"jsonPayload"}, _at("jsonPayload")),
    "Elasticsearch hit": Envelope({"_index", "_source"}, _at("_source")),
    "Insights archive": Envelope(
        {"namespace", "lastTimestamp", "reason", "message"}, _insights_event
    ),
}


def inside_envelope(record: Object) -> Object | None:
    """Return the object that a record wraps, or None if it is no envelope."""
    if "metadata" not in record:
        for envelope in ENVELOPES.values():
            if envelope.keys <= record.keys() and isinstance(inner := envelope.open(record), dict):
                return inner
    return None
