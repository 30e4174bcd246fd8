import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest
from django.db import connection
from django.db.models import Sum
from django.utils.html import strip_tags

from collectors.clusters.models import Cluster
from collectors.events.models import Event
from collectors.files.models import Upload
from collectors.samples import loading
from collectors.samples.fleet import FLEET, PROD_EAST, PROD_WEST
from tests.lab.product import Product


def test_the_button_loads_labelled_samples_through_the_worker(admin_client, work):
    assert "Load the sample fleet" in admin_client.get("/").text
    for _ in range(2):
        assert "Waiting for the worker" in admin_client.post("/samples/", follow=True).text
    work()
    assert admin_client.get("/samples/").url == "/"
    assert [
        (it.refusal, it.report["faults"], it.report["skips"]) for it in Upload.objects.all()
    ] == [([], [], [])] * len(FLEET)
    assert admin_client.get("/").text.count(">sample</span>") == len(FLEET)

    def restarts(sample):
        events = Event.objects.filter(cluster__name=sample.name, reason="BackOff")
        return events.aggregate(total=Sum("count", default=0))["total"]

    assert restarts(PROD_EAST) > 900
    assert restarts(PROD_WEST) == 0


def test_two_clicks_at_once_load_each_sample_once(transactional_db, admin_user, monkeypatch):
    both_have_looked = Barrier(2)
    is_missing = loading._is_missing
    monkeypatch.setattr(
        loading, "_is_missing", lambda it: (is_missing(it), both_have_looked.wait(60))[0]
    )

    def click(_):
        with closing(connection):
            loading.upload(admin_user)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(click, range(2)))
    assert Upload.objects.count() == len(FLEET)


def test_the_samples_are_offered_beside_ones_own_clusters(admin_client):
    Cluster.objects.create(name="own")
    assert "Load the sample fleet" in admin_client.get("/").text


def test_a_cluster_of_ones_own_outlasts_the_samples_even_with_a_samples_name(admin_client):
    own = Cluster.objects.create(name=PROD_EAST.name)
    loading.load()
    assert Cluster.objects.filter(is_sample=True).count() == len(FLEET) - 1
    admin_client.post("/samples/remove/")
    assert (list(Cluster.objects.all()), own.events.count()) == ([own], 0)


@pytest.mark.slow
def test_serve_with_sample_can_be_repeated(tmp_path):
    product, seen = Product(tmp_path), []
    for _ in range(2):
        with product.serving("--sample", "--no-worker"):
            seen.append(product.items("clusters"))
    assert seen[0] == seen[1]
    assert {it["name"]: it["kubernetes_version"] for it in seen[0]}[PROD_EAST.name] == "1.31"


def test_every_subjects_page_marks_a_snapshot_with_its_capture_time(admin_client):
    loading.load()
    captured = f"{Cluster.objects.first().captured_at:%F %H:%M}"
    for page in (
        "",
        f"clusters/{PROD_EAST.name}/",
        "events/",
        "removals/",
        "policies/",
        "kubelet/",
    ):
        words = strip_tags(admin_client.get(f"/{page}").text)
        assert re.search(rf"sample-[\w-]+\s+\(?samples?\b.*{captured}", words, re.DOTALL), page
