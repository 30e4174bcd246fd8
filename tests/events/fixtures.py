from datetime import UTC, datetime, timedelta

from collectors.events.store import store_events

NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


def at(minutes=0):
    return NOON + timedelta(minutes=minutes)


def stamp(time):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def event(name="web.1", namespace="default", first=NOON, last=None, count=1, **fields):
    """A legacy core/v1 event. `about` is its object, as Kind/name."""
    kind, _, target = fields.pop("about", "Pod/web-7d9c5b6f4-x2x9z").partition("/")
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": name, "namespace": namespace},
        "involvedObject": {"kind": kind, "name": target, "namespace": namespace},
        "type": "Warning",
        "reason": "BackOff",
        "message": "Back-off restarting failed container",
        "source": {"component": "kubelet", "host": "node-1"},
        "firstTimestamp": stamp(first),
        "lastTimestamp": stamp(last or first),
        "count": count,
        **fields,
    }


def store(cluster, *events):
    return store_events(cluster, events, datetime.now(UTC))
