"""These functions put a change into words, and give the addresses that it leads to."""

from datetime import UTC, datetime
from typing import Protocol

from django.urls import reverse
from django.utils.http import urlencode

from collectors.findings.models import Lane
from collectors.health.states import BOOT, PRESENCE

_SENTENCES = {
    (Lane.WARNINGS, "new"): "{what} is new to the cluster",
    (Lane.WARNINGS, "burst"): "{what} bursts",
    (Lane.FINDINGS, "open"): "Finding “{what}” opened",
    (Lane.FINDINGS, "closed"): "Finding “{what}” closed",
    (Lane.ALERTS, "firing"): "Firing",
}


class Described(Protocol):
    """These are the fields of a change that its words are made from."""

    @property
    def lane(self) -> str: ...
    @property
    def what(self) -> str: ...
    @property
    def before(self) -> str | None: ...
    @property
    def after(self) -> str: ...
    @property
    def reported_at(self) -> datetime | None: ...


def is_first_seen(change: Described) -> bool:
    """Say whether this is a finding that was already there when it was first looked for."""
    return change.lane == Lane.FINDINGS and change.before is None and not change.reported_at


def describe(change: Described) -> str:
    lane, what, before, after = change.lane, change.what, change.before, change.after
    if is_first_seen(change):
        return f"Finding “{what}” was first seen"
    if sentence := _SENTENCES.get((Lane(lane), after)):
        return sentence.format(what=what)
    if lane != Lane.POLICIES and what in (PRESENCE, BOOT):
        return after if what == PRESENCE else "Rebooted"
    if before == after:
        return f"{what}: still {after}, for another reason"
    return f"{what}: {after}" if before is None else f"{what}: {before} → {after}"


def state_of(lane: str, what: str, after: str) -> str:
    """Name a state briefly, for its bar."""
    words = {"True": what, "False": f"Not {what.lower()}", "Unknown": f"{what} unknown"}
    return words.get(after, what if lane == Lane.VERSION else after.capitalize())


def stamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat().replace("+00:00", "Z")


def story_url(cluster: str, kind: str, namespace: str, name: str) -> str:
    return _url("events-object", cluster=cluster, kind=kind, namespace=namespace, name=name)


def before_url(cluster: str, time: datetime, **about: object) -> str:
    return _url("before", cluster=cluster, at=stamp(time), **about)


def _url(route: str, **query: object) -> str:
    return f"{reverse(route)}?{urlencode({key: str(it) for key, it in query.items() if it})}"
