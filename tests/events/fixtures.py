from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from django.db import transaction
from hypothesis import strategies as st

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
    # The benchmarks import this module without Django's settings.
    from collectors.events.store import store_events

    return store_events(cluster, events, datetime.now(UTC))


@st.composite
def readings(draw, most=6):
    """Several readings of each of a few events, not always in step with their counts."""
    items = []
    words = st.sampled_from(["", "a", "B", "a-b", "a_b", "é", "Z"])
    for number in range(draw(st.integers(1, most))):
        first = draw(st.integers(0, 6)) * 40
        fields = {"reason": draw(words), "about": f"{draw(words)}/{draw(words)}"}
        fields["source"] = {"component": draw(words), "host": draw(words)}
        namespace = draw(words)
        points = st.tuples(st.integers(0, 300), st.integers(1, 50))
        for later, count in draw(st.lists(points, min_size=1, max_size=5, unique=True)):
            fields["type"] = draw(st.sampled_from(["Warning", "Normal", ""]))
            fields["message"] = draw(words)
            items.append(
                event(f"e{number}", namespace, at(first), at(first + later), count, **fields)
            )
    return items


@contextmanager
def rolled_back():
    """Each of a property's examples starts from an empty database."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
