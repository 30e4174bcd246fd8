"""Lends one API server to test after test, and puts it back as new after each."""

from contextlib import ExitStack, contextmanager

from tests.lab.kubernetes import AGGREGATED, Kubernetes
from tests.lab.processes import wait_for


class SharedKubernetes:
    """A server that starts when it is first borrowed.

    Every change to its objects is undone in etcd. A restart can't be undone, and nor can a call of
    a deprecated API, which its metrics remember. After those, the next test gets a new server.
    """

    def __init__(self, make_folder, **options):
        self.make_folder, self.options = make_folder, options
        self.running, self.server = ExitStack(), None

    def close(self):
        self.running.close()
        self.server = None

    @contextmanager
    def borrowed(self):
        if not self.server:
            self._start()
        try:
            yield self.server
        finally:
            self._take_back()

    def _start(self):
        server = self.running.enter_context(Kubernetes(self.make_folder(), **self.options))
        self.objects, self.groups = server.store.objects(), _groups(server)
        self.lasting_state = _lasting_state(server)
        self.server = server

    def _take_back(self):
        server, self.server = self.server, None
        server.stop_controllers()
        if _lasting_state(server) != self.lasting_state:
            self.close()
            return
        server.store.revert_to(self.objects)
        wait_for(lambda: _groups(server) == self.groups, what="discovery to drop the test's CRDs")
        self.server = server


def _lasting_state(server):
    """Return what `revert_to` can't put back, or None if the server is down."""
    children = [server.etcd.child, server.apiserver.child]
    if any(child.poll() is not None for child in children):
        return None
    metrics = server.request("GET", "/metrics").data.splitlines()
    deprecated = {it for it in metrics if it.startswith(b"apiserver_requested_deprecated_apis")}
    return children, server.reader_token, deprecated


def _groups(server):
    """Return the API groups in both forms of discovery, which are updated separately."""
    plain = server.call("GET", "/apis")["groups"]
    aggregated = server.request("GET", "/apis", headers=AGGREGATED).json().get("items", [])
    return {it["name"] for it in plain} | {it["metadata"]["name"] for it in aggregated}
