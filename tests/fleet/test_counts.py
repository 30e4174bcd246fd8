import html
import re

import pytest
from django.contrib.auth.models import Group

from collectors.clusters.models import Cluster
from collectors.findings.models import Assessment
from collectors.subjects.summary import Tone
from tests.answers import assess
from tests.fleet.test_overview import add, listed


@pytest.fixture
def fleet(db):
    hub = add("hub", labels={"env": "prod"}, openshift_version="4.16.3")
    add("east", "unreachable", labels={"env": "prod"}, openshift_version="4.16.32", hub=hub)
    add("west", labels={"env": "a&b"}, openshift_version="4.9.1", hub=hub)
    add("kind", labels={"env": ""})
    add("new", "pending", kubernetes_version="")
    assess()
    for subject, name, tone in (
        *(("upgrades", "east", Tone.BAD), ("upgrades", "west", Tone.OK)),
        *(("health", "west", Tone.BAD), ("health", "hub", Tone.OK)),
    ):
        Assessment.objects.filter(subject=subject, cluster__name=name).update(trusted_tone=tone)


def tiles(client, title, **query):
    facet = client.get("/", query).context["facets"][title]
    return [(tile.choice.title, tile.clusters) for tile in facet]


def test_the_fleet_is_counted_by_each_facet_within_the_other_filters(admin_client, fleet):
    versions = [("OpenShift 4.16", 2), ("OpenShift 4.9", 1), ("Kubernetes 1.30", 1), ("Unknown", 1)]
    assert tiles(admin_client, "Version") == versions
    assert tiles(admin_client, "Version", version="4.9") == versions
    assert tiles(admin_client, "Next upgrade") == [("Blocked", 1), ("Unknown", 3), ("Ready", 1)]
    assert tiles(admin_client, "Next upgrade", version="4.16") == [("Blocked", 1), ("Unknown", 1)]
    assert tiles(admin_client, "Health") == [("Unhealthy", 1), ("Unknown", 3), ("Healthy", 1)]
    assert listed(admin_client, health="unhealthy") == ["west"]
    assert listed(admin_client, version="4.16", verdict="unknown") == ["hub"]
    assert listed(admin_client, hub="hub", sort="cluster") == ["east", "west"]
    assert listed(admin_client, version="4.1") == []
    assert admin_client.get("/", {"verdict": "fine"}).status_code == 422


@pytest.mark.parametrize("query", ["", "?show=attention", "?group=env", "?group=env&label=env"])
def test_every_count_leads_to_as_many_rows(admin_client, fleet, query):
    page = admin_client.get(f"/{query}").text
    links = re.findall(r'<a href="(\?[^"]*)">(?:<span[^>]*>[^<]*</span> <strong>)?(\d+)<', page)
    leading_to_rows = [(html.unescape(url), count) for url, count in links if "group=" not in url]
    assert len(leading_to_rows) > 3
    for url, count in leading_to_rows:
        assert len(admin_client.get(f"/{url}").context["rows"]) == int(count), url


def test_any_label_groups_the_fleet_and_its_keys_are_suggested(admin_client, fleet):
    groups = admin_client.get("/", {"group": "env"}).context["groups"]
    assert [(it.value, it.clusters) for it in groups if it.value != "a&b"] == [
        ("prod", 2),
        ("", 1),
        (None, 1),
    ]
    assert admin_client.get("/label-keys/", {"group": "N"}).text == '<option value="env"></option>'


def test_a_setting_hides_the_clusters_that_have_no_group(
    client, django_user_model, fleet, settings
):
    user = django_user_model.objects.create_user("reader")
    user.groups.add(sre := Group.objects.create(name="sre"))
    Cluster.objects.get(name="east").groups.add(sre)
    client.force_login(user)
    assert len(listed(client)) == 5
    settings.REQUIRE_GROUP = True
    assert (listed(client), tiles(client, "Version")) == (["east"], [("OpenShift 4.16", 1)])
    assert client.get("/clusters/west/").status_code == 404
    # A hub that is hidden isn't named, and can't be found by guessing.
    (east,) = client.get("/api/v1/clusters").json()["items"]
    assert (east["hub"], listed(client, hub="hub")) == (None, [])
    assert client.get("/api/v1/clusters", {"hub": "hub"}).json()["items"] == []
