"""“Test connection”, from the button to the worker and back, against a real API server."""

from datetime import timedelta

import pytest
from django.utils import timezone

from collectors.clusters import vault
from collectors.clusters.models import Cluster, ConnectionTest, Source
from collectors.clusters.models.connection_test import sweep_connection_tests

TEST = "/admin/clusters/cluster/test/"
PASSED = "Connected to Kubernetes"


def run_tests():
    for pk in ConnectionTest.objects.values_list("pk", flat=True):
        ConnectionTest.run_if_due(pk)


@pytest.fixture
def press(admin_client, kube):
    """Press the admin's button, let a worker run, and return what the page then shows."""

    def typed(cluster=None, **fields):
        form = {"access": "token", "url": kube.url, "verify_tls": "on"}
        form |= {"ca_certificate": kube.ca_file.read_text(), **fields}
        response = admin_client.post(f"{TEST}?cluster={cluster.pk}" if cluster else TEST, form)
        if response.status_code == 422:
            assert not ConnectionTest.objects.exists()
            return response.text
        assert "Testing the connection" in response.text
        assert kube.reader_token not in str(list(ConnectionTest.objects.values()))
        run_tests()
        assert not ConnectionTest.objects.filter(draft__isnull=False).exists()
        return admin_client.get(f"{TEST}{response.context['test'].pk}/").text

    return typed


def test_the_typed_token_is_tested_and_nothing_is_saved(kube, connect, press, admin_client):
    cluster = connect(kube, token="revoked")
    Source.objects.update(outcome="unauthorized", due_at=None)
    before = list(Cluster.objects.values())
    shown = press(cluster, token=kube.reader_token)
    assert PASSED in shown
    assert "aren't saved yet" in shown
    assert list(Cluster.objects.values()) == before
    assert not Source.objects.exclude(due_at=None).exists()
    assert PASSED not in admin_client.get(cluster.get_absolute_url()).text


def test_a_wrong_typed_token_fails_though_the_saved_one_works(kube, connect, press):
    cluster = connect(kube)
    assert "refused the credentials" in press(cluster, token="mistyped")
    shown = press(cluster)
    assert PASSED in shown
    assert "saved yet" not in shown


def test_a_cluster_can_be_tested_before_it_is_added(kube, press):
    assert "Give the token" in press()
    assert PASSED in press(token=kube.reader_token)
    assert not Cluster.objects.exists()


def test_typed_namespaces_are_tested_with_the_saved_secret(kube, connect, press):
    assert "saved yet" in (shown := press(connect(kube), namespaces="default"))
    assert PASSED in shown


@pytest.mark.parametrize(
    "change",
    [{"url": "https://127.0.0.1:1"}, {"proxy_url": "http://127.0.0.1:1"}, {"verify_tls": ""}],
    ids=lambda change: next(iter(change)),
)
def test_the_saved_secret_is_never_tested_against_other_settings(kube, connect, press, change):
    assert "Type the token again" in press(connect(kube), **change)


@pytest.mark.parametrize("revoked_first", [False, True])
def test_a_result_goes_once_a_poll_disagrees(kube, connect, poll, admin_client, revoked_first):
    def use(token):
        Cluster.objects.update(sealed_secrets=vault.seal({"token": token}))

    def shown():
        return admin_client.get("/clusters/lab/").context["test"]

    tokens = ["revoked", kube.reader_token][:: 1 if revoked_first else -1]
    connect(kube, token=tokens[0])
    admin_client.post("/clusters/lab/test/")
    run_tests()
    poll(Cluster.objects.get(), "events")
    assert shown().outcome == ("unauthorized" if revoked_first else "ok")
    use(tokens[1])
    poll(Cluster.objects.get(), "events")
    assert shown() is None


def test_an_old_result_goes_and_is_swept(admin_client):
    cluster, done = Cluster.objects.create(name="lab"), timezone.now() - timedelta(minutes=11)
    ConnectionTest.objects.create(cluster=cluster, due_at=None, outcome="ok", finished_at=done)
    waiting = ConnectionTest.objects.create(draft={})
    assert admin_client.get("/clusters/lab/").context["test"] is None
    list(sweep_connection_tests())
    assert ConnectionTest.objects.get() == waiting
