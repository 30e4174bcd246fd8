"""Keeps changing events and a policy on a lab server, and remembers what the server accepted."""

import threading
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime

import urllib3

from tests.events.fixtures import event
from tests.lab.processes import wait_for
from tests.policies.objects import BAD, GOOD, GROUP, policy

_ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_VERSION = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": _ANYTHING}}
POLICY_CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"policies.{GROUP}"},
    "spec": {
        "group": GROUP,
        "names": {"kind": "Policy", "plural": "policies"},
        "scope": "Namespaced",
        "versions": [_VERSION],
    },
}


class Writer:
    """Writes for the length of a with block, also across a restart of the server.

    Apply `POLICY_CRD` and let it be polled once first: a policy keeps only its last ten entries.

        with Writer(kube, "shop") as writer:
            writer.advance()
            ...  # the fault
            writer.advance()
        writer.wait_until_stored(product)
    """

    def __init__(self, kube, namespace, pause=0.1):
        self.kube, self.namespace, self.pause = kube, kube.namespace(namespace), pause
        self.counts, self.messages, self.changed_at, self.history = {}, {}, {}, []
        self.began, self.done = datetime.now(UTC), threading.Event()

    def __enter__(self):
        self.done.clear()
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.done.set()
        self.thread.join()

    def _run(self):
        while not self.done.wait(self.pause):
            self.step()

    def step(self):
        """A new event or a repeat of one of the last few, and a flip of the policy."""
        turn, now = len(self.history), datetime.now(UTC)
        name = f"written-{turn // 12 * 4 + turn % 4}"
        count, message = self.counts.get(name, 0) + 1, f"Step {turn} of the writer"
        item = event(name, self.namespace, self.began, now, count, message=message)
        self._put("/api/v1", "events", item)
        self.counts[name], self.messages[name], self.changed_at[name] = count, message, now
        entry = now, (GOOD, BAD)[turn % 2]
        replica = policy([*self.history[-9:], entry], on=self.namespace)
        self._put(f"/apis/{GROUP}/v1", "policies", replica)
        self.history.append(entry)

    def _put(self, root, plural, item):
        """A write whose answer was lost may have happened, so it is repeated until confirmed."""
        path = f"{root}/namespaces/{self.namespace}/{plural}"

        def accepted():
            with suppress(urllib3.exceptions.HTTPError):
                response = self.kube.request("PATCH", f"{path}/{item['metadata']['name']}", item)
                if response.status == 404:
                    response = self.kube.request("POST", path, item)
                return response.status < 300
            return False

        wait_for(accepted, what=f"a write to {path}")

    def advance(self, steps=15):
        """Wait for more changes: by default, more than a policy's history holds."""
        goal = len(self.history) + steps
        wait_for(lambda: len(self.history) >= goal, what="the writer")

    def differences(self, product, cluster="lab"):
        """Say how what is stored differs from what was written, or return "" if it doesn't."""
        items = product.items("events", cluster=cluster, namespace=self.namespace)
        stored = Counter((item["name"], item["count"], item["message"]) for item in items)
        written = Counter((name, count, self.messages[name]) for name, count in self.counts.items())
        if stored != written:
            lacking, extra = list(written - stored), list(stored - written)
            return f"{len(lacking)} missing: {lacking[:1]}; {len(extra)} extra: {extra[:1]}"
        policies = product.items("policies", cluster=cluster)
        causes = [it["causes"] for it in policies if it["managed_cluster"] == self.namespace]
        # Every entry is a flip, so one that is lost or doubled changes the causes.
        expected = [{"first": 1, "flip": len(self.history) - 1}]
        return "" if causes == expected else f"the policy's causes are {causes}, not {expected}"

    def wait_until_stored(self, product, cluster="lab"):
        with suppress(TimeoutError):
            wait_for(lambda: not self.differences(product, cluster))
        assert not (wrong := self.differences(product, cluster)), f"{cluster}: {wrong}"
