import csv
import io
import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.clusters.models import Cluster
from collectors.events.models import Event, Opening
from dashboard.events import plan, table
from dashboard.events.filters import PageFilters
from dashboard.events.selection import Selection
from dashboard.events.sorting import SORTS
from dashboard.web.paging import encode_cursor
from tests.events.fixtures import at, event, readings, rolled_back, stamp, store

pytestmark = pytest.mark.postgresql

ALL_SORTS = [sign + name for name in SORTS for sign in ("", "-")]


def walk(user, sort, limit, between_pages=lambda: None):
    cursor, seen = None, []
    while True:
        events = Selection.of(user, PageFilters(sort=sort)).events()
        rows = table.page(events, sort, cursor, limit)
        seen += [it.pk for it in rows.events]
        if not (cursor := rows.next):
            return seen
        between_pages()


@pytest.fixture(params=["looked up", "walked"])
def either_plan(request, monkeypatch):
    if request.param == "walked":
        for name in ("FEW_BY_TIME", "FEW_BY_COLUMN"):
            monkeypatch.setattr(plan, name, 0)


@pytest.mark.slow
@pytest.mark.usefixtures("either_plan")
@settings(max_examples=5)
@given(items=readings(most=12), limit=st.integers(1, 4), third=st.integers(0, 2))
def test_paging_returns_each_row_once_in_order_while_events_arrive(admin_user, items, limit, third):
    with rolled_back():
        clusters = [
            Cluster.objects.create(name=it, access="snapshot") for it in ("a_b", "B", "a-c")
        ]
        for number, item in enumerate(items):
            store(clusters[number % 3], item)
        for sort in ALL_SORTS[third::3]:
            with rolled_back():
                check_paging(admin_user, clusters[0], sort, limit)


def check_paging(user, cluster, sort, limit):
    column, down = SORTS[sort.lstrip("-")], sort.startswith("-")
    rows = list(Event.objects.values("pk", "last_seen", column))
    if column.endswith("_seen"):
        rows.sort(key=lambda row: (row[column], row["pk"]), reverse=down)
    else:
        rows.sort(key=lambda row: (row["last_seen"], row["pk"]), reverse=True)
        rows.sort(key=lambda row: row[column], reverse=down)
    expected = [row["pk"] for row in rows]

    events = Selection.of(user, PageFilters(sort=sort)).events()
    pages = [table.page(events, sort, None, limit)]
    while pages[-1].next:
        pages.append(table.page(events, sort, pages[-1].next, limit))
    for earlier, later in pairwise(pages):
        assert table.page(events, sort, later.previous, limit) == earlier

    arrivals = [event(f"new-{n}", first=at(100 * n), reason="aZ"[n % 2]) for n in range(4)]
    seen = walk(
        user,
        sort,
        limit,
        lambda: store(cluster, *[arrivals.pop()] if arrivals else []),
    )
    assert len(seen) == len(set(seen))
    assert [pk for pk in seen if pk in expected] == expected


@pytest.mark.usefixtures("either_plan")
@pytest.mark.parametrize("sort", ["message", "-message"])
def test_messages_that_differ_only_after_their_opening_are_in_order(snapshot, admin_user, sort):
    start = "é" * (Opening.LENGTH - 1)
    messages = ["", "z", *(start + end for end in ("", "a", "aa", "ab", "aé", "b", "bA", "\uffff"))]
    store(snapshot, *(event(f"e{n}", message=text) for n, text in enumerate(messages[::-1])))
    bodies = dict(Event.objects.values_list("pk", "message__body"))
    listed = [bodies[pk] for pk in walk(admin_user, sort, 2)]
    assert listed == sorted(messages, reverse=sort == "-message")


def test_filters_are_exact_repeatable_and_can_exclude(snapshot, names):
    other = Cluster.objects.create(name="dev", access="snapshot", labels={"env": "dev"})
    store(snapshot, event("a", "shop"), event("b", "shop-2", type="Normal"), event("c", "db"))
    store(other, event("d", "shop", about="Node/n7"))
    assert names(namespace="shop") == ["a", "d"]
    assert names(namespace=["shop", "db"], cluster="prod") == ["a", "c"]
    assert names(not_type="Warning") == ["b"]
    assert names(label="env=dev") == names(node="n7") == names(kind="Node", object="n7") == ["d"]
    assert names(not_label="env") == names(not_cluster="dev") == ["a", "b", "c"]
    assert names(cluster="no-such") == names(reason="backoff") == []


def test_a_range_takes_its_start_and_leaves_its_end(snapshot, names):
    store(snapshot, *(event(f"m{minute}", last=at(minute)) for minute in (0, 1, 2)))
    assert names(since=stamp(at(1)), until=stamp(at(2))) == ["m1"]
    assert names(since="2024-03-01T14:02:00 02:00") == ["m2"]  # an unescaped +02:00
    assert names(since="0001-01-01T00:00:00Z", until="9999-12-31T23:59:59Z") == ["m0", "m1", "m2"]


TEXTS = {
    "image": 'Failed to pull image "quay.io/shop/web:1.2@sha256:9f86": not found',
    "address": "dial tcp 10.128.0.14:8443: connection refused",
    "percent": "disk is 95% full",
    "plain": "disk is 95 or so full, a_b",
    "slash": "C:\\temp\\x isn't axb",
    "german": "ÄRGER in der Straße",
    "cherokee": "ᏣᎳᎩ folds to upper case",
}


@pytest.mark.usefixtures("either_plan")
@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ('"quay.io/shop/web:1.2@sha256', ["image"]),
        ("10.128.0.14:84", ["address"]),
        ("95% full", ["percent"]),
        ("%", ["percent"]),
        ("a_b", ["plain"]),
        ("\\temp\\", ["slash"]),
        ("isn't", ["slash"]),
        ("CONNECTION Refused", ["address"]),
        ("ärger in der STRASSE", ["german"]),
        ("ä", ["german"]),
        ("ᏣᎳᎩ", ["cherokee"]),
        ("9c5b6f4-X2", ["pod"]),
        ("refused connection", []),
        ('NEAR(" OR *', []),
    ],
)
def test_what_people_paste_is_found_literally(snapshot, names, term, expected):
    store(snapshot, *(event(name, about="Pod/p", message=text) for name, text in TEXTS.items()))
    store(snapshot, event("pod", message=""))
    assert names(q=term) == expected


def test_a_text_is_found_as_a_message_and_as_a_name(snapshot, names):
    store(snapshot, event("said", message="web-1"), event("named", about="Pod/web-1"))
    assert names(q="web-1") == ["named", "said"]


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("sort=age", "sort"),
        ("sort=--count", "sort"),
        ("since=yesterday", "since"),
        ("since=2024-03-02&until=2024-03-01", "until"),
        ("cursor=nonsense", "cursor"),
        (f"cursor={encode_cursor(['count', 1, 1, 1])}", "cursor"),
        (f"cursor={encode_cursor(['-last_seen', 'x', 1, 1])}", "cursor"),
        (f"cursor={encode_cursor(['-last_seen', 2**70, 1, 1])}", "cursor"),
        ("namepsace=shop", "namepsace"),
        ("q=a&q=b", "q"),
        ("reason=%00", "reason"),
        ("limit=1001", "limit"),
    ],
)
def test_a_bad_parameter_is_named_and_nothing_is_listed(snapshot, admin_client, query, field):
    store(snapshot, event())
    answer = admin_client.get(f"/api/v1/events?{query}")
    assert (answer.status_code, answer.json()["detail"][0]["loc"][-1]) == (422, field)
    page = admin_client.get(f"/events/?{query}")
    assert page.status_code == 422
    assert f'data-error-for="{field}"' in page.text
    assert "Back-off" not in page.text


@settings(max_examples=150)
@given(
    st.text(max_size=40)
    | st.tuples(st.just("-last_seen"), *[st.integers() | st.text() | st.floats()] * 3).map(
        encode_cursor
    )
)
def test_any_cursor_gives_a_page_or_a_422(snapshot, admin_client, cursor):
    assert admin_client.get("/api/v1/events", {"cursor": cursor}).status_code in (200, 422)


def test_exports_follow_the_view_and_no_cell_is_a_formula(snapshot, admin_client):
    store(snapshot, event("a", message="=cmd|' /c calc'!A1", reason=" @x"), event("b", "other"))

    def export(format):
        response = admin_client.get("/events/", {"namespace": "default", "format": format})
        return b"".join(response.streaming_content).decode()

    (row,) = csv.DictReader(io.StringIO(export("csv")))
    assert (row["message"], row["reason"]) == ("'=cmd|' /c calc'!A1", "' @x")
    assert row["last_seen"] == "2024-03-01T12:00:00Z"
    assert json.loads(export("jsonl"))["message"] == "=cmd|' /c calc'!A1"
