import gzip
import json

import pytest
from django.contrib.auth.models import Group

from collectors.clusters.models import Cluster, Source

LIST = "/admin/clusters/cluster/"


def test_the_list_shows_and_filters_by_who_sees_each_cluster(admin_client):
    Cluster.objects.create(name="open")
    groups = [Group.objects.create(name=name) for name in ("sre", "dba")]
    Cluster.objects.create(name="limited").groups.set(groups)
    for seen_by, name, cell in (
        ("everyone", "open", "Everyone"),
        ("groups", "limited", "Only dba, sre"),
    ):
        response = admin_client.get(LIST, {"seen_by": seen_by})
        assert [cluster.name for cluster in response.context["cl"].result_list] == [name]
        assert f'<td class="field-seen_by">{cell}</td>' in response.text


@pytest.mark.parametrize("size", [2, 3500])
def test_no_page_or_action_grows_with_the_fleet(admin_client, django_assert_num_queries, size):
    first, *_ = Cluster.objects.bulk_create(Cluster(name=f"c{n:04}") for n in range(size))
    Cluster.objects.filter(name="c0001").add_sources()
    last = f"c{size - 1:04}"
    with django_assert_num_queries(10):
        assert len(admin_client.get(LIST).content) < 100_000
    assert last not in admin_client.get(f"{LIST}{first.pk}/change/").text
    picker = {"app_label": "clusters", "model_name": "cluster", "field_name": "hub", "term": last}
    found = admin_client.get("/admin/autocomplete/", picker).json()["results"]
    assert [hub["text"] for hub in found] == [last]
    Source.objects.update(due_at=None)
    everything = {"action": "poll_now", "select_across": 1, "_selected_action": first.pk}
    with django_assert_num_queries(15, exact=False):
        admin_client.post(LIST, everything)
    assert not Source.objects.filter(due_at=None).exists()


def test_the_api_reads_only_one_page_of_clusters(admin_client, django_assert_num_queries):
    Cluster.objects.bulk_create(Cluster(name=name) for name in ("b", "C", "a"))
    with django_assert_num_queries(5) as queries:
        first = admin_client.get("/api/v1/clusters", {"limit": 2}).json()
    assert any("LIMIT 3" in query["sql"] for query in queries)
    rest = admin_client.get("/api/v1/clusters", {"cursor": first["next"]}).json()
    assert [item["name"] for item in first["items"] + rest["items"]] == ["C", "a", "b"]


def test_the_api_compresses_its_list_of_clusters_for_a_client_that_asks(admin_client):
    Cluster.objects.bulk_create(Cluster(name=f"c{n}") for n in range(5))
    plain = admin_client.get("/api/v1/clusters")
    packed = admin_client.get("/api/v1/clusters", headers={"Accept-Encoding": "gzip"})
    assert packed["Content-Encoding"] == "gzip"
    assert json.loads(gzip.decompress(packed.content)) == plain.json()
