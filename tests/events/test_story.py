import re

import pytest
from django.utils.html import strip_tags

from dashboard.events.owners import Ref
from dashboard.events.story import story_of
from dashboard.web.paging import encode_cursor
from tests.events.fixtures import at, event, store

LONG = "a" * 51


def story(cluster, subject):
    return story_of(cluster, "default", Ref(*subject.split("/")))


def objects(events):
    return [f"{it.kind}/{it.object}" for it in events]


def store_about(cluster, *lines):
    """Each line is `Kind/name`, and then the message."""
    for n, line in enumerate(lines):
        about, _, message = line.partition(" ")
        store(cluster, event(f"e{n}", first=at(n), about=about, message=message))


def test_without_the_controllers_events_names_decide_and_the_page_says_so(snapshot, admin_client):
    own = ["Deployment/web", "ReplicaSet/web-7d9c5b6f4", "Pod/web-7d9c5b6f4-x2x9z"]
    others = ["Service/web", "Pod/web-api-7d9c5b6f4-x2x9z", "Pod/web-0", "Pod/web-29972456-x7k2p"]
    store_about(snapshot, *own, *others)
    store(snapshot, event("far", "elsewhere", about=own[2]))
    query = {"cluster": "prod", "namespace": "default", "kind": "Deployment", "name": "web"}
    page = admin_client.get("/events/object/", query)
    assert objects(page.context["page"]) == own
    assert "2 of them are matched by their generated names" in page.text
    page = admin_client.get("/events/object/", query | {"kind": "Pod", "name": own[2][4:]})
    said = re.sub(r"\s+", " ", strip_tags(page.text))
    assert "It probably belongs to the ReplicaSet web-7d9c5b6f4, going by its name alone." in said


@pytest.mark.parametrize("length", [47, 52, 57, 63])
def test_a_pod_whose_name_was_cut_is_still_in_the_story(snapshot, length):
    name = "a" * length
    store_about(snapshot, f"Pod/{f'{name}-7d9c5b6f44-'[:58]}x2x9z")
    assert story(snapshot, f"Deployment/{name}").events.count() == 1


@pytest.mark.parametrize(
    ("pod", "others", "expected"),
    [
        ("backup-29972456-x7k2p", [], ["CronJob/backup?"]),
        (f"{LONG}-7d9c5bx2x9z", [], [f"Deployment/{LONG}?"]),
        ("db-0", [], []),
        ("db-0", ["StatefulSet/db"], ["StatefulSet/db?"]),
        ("agent-x2x9z", [], []),
        (
            "agent-x2x9z",
            ["Job/agent", "DaemonSet/agent Created pod: agent-x2x9z"],
            ["DaemonSet/agent"],
        ),
        (
            "app-3-x2x9z",
            [
                "ReplicationController/app-3 "
                "(combined from similar events): Created pod: app-3-x2x9z",
                'DeploymentConfig/app Created new replication controller "app-3" for version 3',
            ],
            ["ReplicationController/app-3", "DeploymentConfig/app"],
        ),
    ],
)
def test_a_pods_owners(snapshot, pod, others, expected):
    """A question mark stands for an owner that only the name suggests."""
    store_about(snapshot, f"Pod/{pod}", *others)
    ancestors = story(snapshot, f"Pod/{pod}").ancestors
    assert ["/".join(it.ref) + "?" * it.by_name for it in ancestors] == expected


def test_an_event_outranks_a_name(snapshot):
    pod = "web-7d9c5b6f4-x2x9z"
    store_about(snapshot, "Deployment/web", f"Job/web-7d9c5b6f4 Created pod: {pod}", f"Pod/{pod}")
    assert objects(story(snapshot, "Deployment/web").events) == ["Deployment/web"]


def test_a_link_with_a_cursor_opens_its_page(snapshot, admin_client, monkeypatch):
    monkeypatch.setattr("dashboard.events.object_views.STORY_ROWS", 2)
    store_about(snapshot, *["Service/web"] * 3)
    time = int(at(1).timestamp() * 1e6)
    query = {"cluster": "prod", "namespace": "default", "kind": "Service", "name": "web"}
    query["cursor"] = encode_cursor(["first_seen", time, time, 2])
    assert [it.name for it in admin_client.get("/events/object/", query).context["page"]] == ["e2"]
