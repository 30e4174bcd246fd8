"""Which proxy is chosen for a cluster, and polling through a real one."""

import os

import pytest

from collectors.api.errors import PollError
from collectors.api.proxies import proxy_for
from collectors.clusters import vault
from collectors.clusters.kubeconfig import Context
from tests.api.stored import counts
from tests.events.fixtures import event
from tests.lab.http_proxy import LOGIN, http_proxy
from tests.lab.processes import free_port


@pytest.fixture(autouse=True)
def no_proxy_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def chosen(monkeypatch):
    """Return the URL of the proxy that would be used. No request is made."""

    def choose(server="https://api.x.example:6443", own="", **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        proxy = proxy_for(Context({"server": server, "proxy-url": own}, {}))
        return proxy and proxy.geturl()

    return choose


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"HTTPS_PROXY": "p.example:3128"}, "http://p.example:3128"),
        ({"https_proxy": "me:pw@p.example"}, "http://me:pw@p.example"),
        ({"HTTPS_PROXY": "https://p.example", "https_proxy": "q.example"}, "https://p.example"),
        ({"HTTP_PROXY": "p.example"}, None),
        ({"ALL_PROXY": "socks5://p.example"}, None),
        ({"HTTPS_PROXY": "socks5://p.example", "NO_PROXY": "x.example"}, None),
    ],
    ids=str,
)
def test_the_variables_are_read_as_kubectl_reads_them(chosen, variables, expected):
    assert chosen(**variables) == expected


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("x.example", ["x.example", "api.x.example:6443"], ["box.example"]),
        (".x.example", ["api.x.example"], ["x.example"]),
        ("y.example, *.X.example", ["API.x.example"], ["x.example"]),
        ("x.example:443", ["x.example", "api.x.example:443"], ["x.example:6443"]),
        ("192.0.2.0/25,198.51.100.7:6443", ["192.0.2.9", "198.51.100.7:6443"], ["198.51.100.7"]),
        ("2001:db8::/64,[2001:db8:1::1]:443", ["[2001:db8::5]", "[2001:db8:1::1]"], ["x.example"]),
        ("", ["localhost", "127.0.0.2:6443", "[::1]"], ["x.example", "x.example."]),
        ("*", ["x.example", "192.0.2.9"], []),
    ],
)
def test_no_proxy_is_matched_as_kubectl_matches_it(chosen, no_proxy, direct, proxied):
    variables = {"HTTPS_PROXY": "p.example", "NO_PROXY": no_proxy}
    hosts = [*direct, *proxied]
    assert [host for host in hosts if chosen(f"https://{host}", **variables)] == proxied


def test_a_clusters_own_proxy_outranks_the_variables(chosen):
    assert chosen(own="http://own.example", HTTPS_PROXY="p", NO_PROXY="*") == "http://own.example"


@pytest.mark.parametrize(
    ("url", "words"), [("socks5://p.example", "Only http"), ("me:s3cr3t@p:port", "malformed")]
)
def test_an_unusable_proxy_is_refused_without_its_login(chosen, url, words):
    with pytest.raises(PollError, match=words) as refusal:
        chosen(HTTPS_PROXY=url)
    assert "s3cr3t" not in str(refusal.value)


def test_loopback_is_polled_directly_whatever_the_variables_say(kube, connect, poll, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{free_port()}")
    assert poll(connect(kube), "events").state == "ok"


def test_a_real_proxy_carries_lists_and_watches_given_its_login(
    kube, connect, namespace, poll, tmp_path
):
    def poll_with(login):
        cluster.sealed_secrets = vault.seal({"token": kube.reader_token, "proxy_login": login})
        cluster.save()
        return poll(cluster, "events")

    with http_proxy(kube, tmp_path) as proxy:
        cluster = connect(kube, proxy_url=proxy.url)
        for login in ("", "watcher:wrông-密码"):
            refused = poll_with(login)
            assert (refused.state, "login" in refused.error) == ("unreachable", True)
        assert poll_with(LOGIN).state == "ok"
        kube.apply(brief := event("brief", namespace))
        kube.call("DELETE", kube.path_of(brief))
        assert (poll(cluster, "events").state, counts(cluster)) == ("ok", {"brief": 1})
        assert f"CONNECT 127.0.0.1:{kube.port}" in proxy.output
    stopped = poll(cluster, "events")
    assert (stopped.state, "proxy" in stopped.error) == ("unreachable", True)
