"""What is asked of a cluster, and what each kind of answer does to a source."""

import json
import logging
import socket
import threading
from contextlib import suppress
from email.utils import formatdate
from importlib.metadata import version
from time import sleep, time

import pytest

from collectors.api import client
from collectors.clusters.source_kinds import SOURCE_KINDS
from tests.events.fixtures import event
from tests.lab import proxy as faults
from tests.lab.processes import free_port, wait_for
from tests.lab.product import Product
from tests.lab.proxy import Proxy
from tests.lab.writer import POLICY_CRD, Writer


@pytest.fixture
def kube(old_kube):
    return old_kube


@pytest.fixture
def cluster(proxy, connect):
    return connect(proxy)


def test_it_only_reads_preferred_undeprecated_versions_under_its_own_name(kube, connect, poll):
    (current,) = POLICY_CRD["spec"]["versions"]
    older = {**current, "name": "v1beta1", "storage": False, "deprecated": True}
    kube.apply({**POLICY_CRD, "spec": {**POLICY_CRD["spec"], "versions": [older, current]}})
    cluster, writer, start = connect(kube), Writer(kube, "audited"), len(kube.audited())
    for _ in range(2):
        writer.step()
        assert {poll(cluster, name).state for name in SOURCE_KINDS} == {"ok", "not_installed"}

    ours = [it for it in kube.audited()[start:] if it["user"]["username"].endswith(":watchkeeper")]
    assert {it["userAgent"] for it in ours} == {f"watchkeeper/{version('watchkeeper')}"}
    assert {it["verb"] for it in ours} == {"get", "list", "watch"}
    assert not [it["requestURI"] for it in ours if "k8s.io/deprecated" in it.get("annotations", {})]
    groups = kube.call("GET", "/apis")["groups"]
    preferred = {("", "v1"), *((it["name"], it["preferredVersion"]["version"]) for it in groups)}
    read = [it["objectRef"] for it in ours if "objectRef" in it]
    assert {(it.get("apiGroup", ""), it["apiVersion"]) for it in read} <= preferred
    assert {"events", "policies"} <= {it["resource"] for it in read}


def test_a_denial_names_the_permission_and_a_missing_api_is_not_installed(kube, connect, poll):
    cluster = connect(kube, token=kube.account_token("default", "nobody"))
    denied, absent = poll(cluster, "events"), poll(cluster, "kubeletconfigs")
    assert (denied.state, absent.state) == ("forbidden", "not_installed")
    assert 'cannot list resource "events" in API group "" at the cluster scope' in denied.error
    assert absent.error == "The cluster has no kubeletconfigs.machineconfiguration.openshift.io."


def test_a_wrong_token_and_a_closed_port_are_told_apart(kube, connect, poll):
    assert poll(connect(kube, token="wrong"), "events").state == "unauthorized"
    closed = poll(connect(kube, "closed", url=f"https://127.0.0.1:{free_port()}"), "events")
    assert closed.state == "unreachable"
    assert closed.error.endswith("Connection refused.")


ANSWERS = {
    "a login page": (faults.html_page(200), "error", "Is a proxy in between?"),
    "a gateway's denial": (faults.html_page(403), "forbidden", "is a proxy in between?"),
    "a gateway's error": (faults.html_page(504), "error", "HTTP 504"),
    "other JSON": (faults.answer(200, "{}"), "error", "other than a list"),
    "half a page": (faults.cut_short, "unreachable", "cut short"),
    "half a page, ended well": (faults.rewritten(faults.first_half), "error", "no JSON object"),
    "bad gzip": (faults.answer(200, "{}", {"Content-Encoding": "gzip"}), "unreachable", "cut"),
    "no answer": (faults.hang, "unreachable", "no complete answer in 1 s"),
    "a drip": (faults.drip, "unreachable", "no complete answer in 1 s"),
    "a drip of headers": (faults.drip_headers, "unreachable", "no complete answer in 1 s"),
}


@pytest.mark.parametrize(("fault", "state", "words"), ANSWERS.values(), ids=ANSWERS)
def test_a_bad_answer_is_a_readable_failure(proxy, cluster, poll, monkeypatch, fault, state, words):
    if "1 s" in words:
        monkeypatch.setattr(client, "QUICK_SECONDS", 1)
    with proxy.showing(fault):
        source = poll(cluster, "events")
    assert (source.state, source.cursor, proxy.seen) == (state, {}, ["head events"])
    assert words in source.error


def test_a_forward_proxy_that_drips_its_answer_is_cut_off(kube, connect, poll, monkeypatch):
    def drip():
        with suppress(OSError), listener.accept()[0] as peer:
            peer.sendall(b"HTTP/1.1 200 ")
            while peer.send(b"."):
                sleep(0.1)

    monkeypatch.setattr(client, "QUICK_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=drip, daemon=True).start()
        source = poll(connect(kube, proxy_url=address), "events")
    assert "no complete answer in 1 s" in source.error


def test_a_redirect_is_not_followed(kube, proxy, cluster, poll):
    with Proxy(kube) as target, proxy.showing(faults.answer(302, "", {"Location": target.url})):
        source = poll(cluster, "events")
    assert "redirects aren't followed" in source.error
    assert (proxy.seen, target.seen) == (["head events"], [])


def test_a_short_retry_after_is_waited_out_in_the_poll(proxy, cluster, poll):
    with proxy.showing(faults.refusal(429, "Busy", {"Retry-After": 1}), times=1):
        source = poll(cluster, "events")
    assert (source.state, proxy.seen[:2]) == ("ok", ["head events"] * 2)
    assert source.seconds_taken >= 1


@pytest.mark.parametrize("as_date", [False, True], ids=["seconds", "a date"])
def test_a_long_retry_after_is_left_to_the_schedule(proxy, connect, poll, as_date):
    cluster = connect(proxy, namespaces=["default", "kube-system"])
    asked = int(time()) + 900  # a date has whole seconds
    header = formatdate(asked) if as_date else 900
    with proxy.showing(faults.refusal(429, "Busy", {"Retry-After": header})):
        source = poll(cluster, "events")
    assert asked <= source.due_at.timestamp() <= time() + 901
    assert source.error.endswith("HTTP 429: Busy")
    assert len(proxy.seen) == 1


def test_a_senseless_retry_after_gets_the_usual_backoff(proxy, connect, poll):
    cluster = connect(proxy, namespaces=["default", "kube-system"])
    began = time()
    with proxy.showing(faults.refusal(429, "Busy", {"Retry-After": "9" * 5000})):
        source = poll(cluster, "events")
    assert began + 10 <= source.due_at.timestamp() <= time() + 12
    assert source.error.endswith("HTTP 429: Busy")
    assert len(proxy.seen) == 2


@pytest.mark.parametrize("status", [200, 401, 403, 500])
def test_an_echoed_token_is_in_no_error_or_log(kube, proxy, cluster, poll, caplog, status):
    caplog.set_level(logging.DEBUG)
    token = kube.reader_token
    said = {"message": f"Bearer {token} is unwelcome", "code": 500}
    body = {"type": "ERROR", "object": said} if status == 200 else said
    poll(cluster, "events")
    kube.apply(event(f"echo-{status}"))
    with proxy.showing(faults.answer(status, json.dumps(body) + "\n"), on="watch"):
        source = poll(cluster, "events")
    assert status == 401 or "Bearer [token] is unwelcome" in source.error
    assert source.error in caplog.text
    assert token[:100] not in caplog.text


def test_hanging_clusters_and_a_hanging_source_delay_no_other(kube, proxy, tmp_path):
    def states(*clusters):
        found = (item for item in product.items("clusters") if item["name"] in clusters)
        return [source["state"] for item in found for source in item["sources"]]

    product = Product(tmp_path, WATCHKEEPER_WORKER_THREADS="6")
    with Proxy(kube) as dead, dead.showing(faults.hang), proxy.showing(faults.hang, on="metrics"):
        urls = {"dead-1": dead.url, "dead-2": dead.url, "live": proxy.url}
        files = (str(kube.kubeconfig(name=name, url=url)) for name, url in urls.items())
        product.run("connect", "--all", "--kubeconfig", ":".join(files))
        with product.serving():
            wait_for(lambda: states("live").count("pending") == 1)
            assert {"ok", "pending"} <= set(states("live")) <= {"ok", "pending", "not_installed"}
            # Each visit of theirs makes one request, so they hold one thread each.
            assert set(dead.seen) == {"get kube-system"}
