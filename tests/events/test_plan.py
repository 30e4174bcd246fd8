"""However events are found, they are the same ones, and few of the rest are read."""

from datetime import timedelta
from functools import partial

import pytest
from django.db import connection
from django.http import QueryDict

from collectors.clusters.models import Cluster
from collectors.events.models import Event
from collectors.storage.bulk import run
from dashboard.events import chart, patterns, plan, table
from dashboard.events.counting import sorting_in_short_runs
from dashboard.events.filters import PageFilters
from dashboard.events.selection import Selection
from tests.events.fixtures import at, event, store

EVENTS, ROWS = 3000, 5
# Each matches a tenth of the events, which are the last in its sort.
VIEWS = [
    "source=z&sort=source",
    "source=z",
    "reason=Zombie&sort=kind",
    "kind=Pod&sort=reason",
    "cluster=old",
    "until=2024-03-01T17:00:00Z&ongoing=0",
    "since=2024-03-03T09:00:00Z&sort=last_seen",
    "until=2024-03-01T17:00:00Z&ongoing=1&sort=-first_seen",
]


@pytest.fixture(autouse=True)
def history(snapshot):
    def made(n):
        source = {"component": "z" if n < EVENTS / 10 else "a"}
        last = at(n) + timedelta(seconds=n % 7 * 100)
        said = {"message": f"said {n:04}", "about": "Job/j"}
        if n < EVENTS / 10:
            said |= {"reason": "Zombie", "about": "Pod/p"}
        return event(f"e{n}", "ns", at(n), last, 1 + n % 7, source=source, **said)

    old = Cluster.objects.create(name="old", access="snapshot", captured_at=at(0))
    store(old, *map(made, range(EVENTS // 10)))
    store(snapshot, *map(made, range(EVENTS // 10, EVENTS)))


def nothing_is_few(monkeypatch):
    for name in ("FEW_BY_TIME", "FEW_BY_COLUMN", "FEW_TO_COUNT"):
        monkeypatch.setattr(plan, name, 1)


def selected(user, query):
    return Selection.of(user, PageFilters.read(QueryDict(query)))


def two_pages(selection):
    first = table.page(selection.events(), selection.filters.sort, None, ROWS)
    return first, table.page(selection.events(), selection.filters.sort, first.next, ROWS)


def steps_of(action):
    """In tens of instructions of SQLite's machine, which unlike time are the same in every run."""
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 10)
    try:
        action()
    finally:
        connection.connection.set_progress_handler(None, 0)
    return len(steps)


def test_looking_up_and_walking_give_the_same_answers(admin_user, monkeypatch):
    def answers():
        views = [*VIEWS, "q=d+01&sort=-message", "not_source=a&range=7d&sort=count"]
        return [
            (two_pages(it), chart.timeline(it), patterns.folds(it))
            for it in (selected(admin_user, view) for view in views)
        ]

    looked_up = answers()
    assert all(len(second.events) == ROWS for (_, second), _, _ in looked_up)
    nothing_is_few(monkeypatch)
    assert answers() == looked_up


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite counts its steps")
def test_a_page_doesnt_read_the_events_before_it(admin_user, monkeypatch):
    nothing_is_few(monkeypatch)
    one_pass = steps_of(Event.objects.filter(version=1).count)
    views = [*VIEWS, "sort=message", "sort=-message", "sort=name"]
    steps = {view: steps_of(partial(two_pages, selected(admin_user, view))) for view in views}
    assert {view for view in views if steps[view] > one_pass} == set()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite is set up anew to count")
@pytest.mark.django_db(transaction=True)
def test_counting_leaves_the_connection_as_it_was(admin_user):
    def set_up():
        return [run(f"PRAGMA {name}", []) for name in ("temp_store", "cache_size", "threads")]

    before = set_up()
    with sorting_in_short_runs():
        assert set_up() != before
    assert patterns.folds(selected(admin_user, "source=z"))[0].objects == 1
    assert set_up() == before
