"""The writer keeps changing objects on a lab server, and remembers what the server accepted."""

import threading
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime

import urllib3

from tests.events.fixtures import event
from tests.health.objects import conditions, node, operator, stamp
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
# The writer flips this condition. It is no health finding, so it leaves other answers alone.
CONDITION = "Flipped"
# Each of these sources has the lane of its changes, the address of its objects, and their maker.
FLIPPED = {
    "nodes": ("nodes", "/api/v1/nodes", node),
    "clusteroperators": ("operators", "/apis/config.openshift.io/v1/clusteroperators", operator),
}


class Writer:
    """This writes for the length of a with block, also across a restart of the server.

    Apply `POLICY_CRD` and let it be polled once first: a policy keeps only its last ten entries.
    For each source in `flipped`, it flips a condition of an object named after the namespace.

        with Writer(kube, "shop") as writer:
            writer.advance()
            ...  # the fault
            writer.advance()
        writer.wait_until_stored(product)
    """

    def __init__(self, kube, namespace, pause=0.3, flipped=("nodes",)):
        self.kube, self.namespace, self.pause = kube, kube.namespace(namespace), pause
        self.flipped, self.counts, self.messages, self.history = flipped, {}, {}, []
        # This holds the number of the step that last changed each event, and when each step ended.
        self.last_step, self.ends = {}, []
        self.began, self.done, self.stepping = (
            datetime.now(UTC),
            threading.Event(),
            threading.Lock(),
        )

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
        """Make or repeat an event, and flip the policy and each condition."""
        with self.stepping:
            turn, now = len(self.history), datetime.now(UTC)
            self._write_event(turn, now)
            entry = now, (GOOD, BAD)[turn % 2]
            replica = policy([*self.history[-9:], entry], on=self.namespace)
            self._put(f"/apis/{GROUP}/v1/namespaces/{self.namespace}/policies", replica)
            for source in self.flipped:
                self._flip(source, turn, now)
            self.history.append(entry)
            self.ends.append(datetime.now(UTC))

    def _write_event(self, turn, now):
        name = f"written-{turn // 12 * 4 + turn % 4}"
        count, message = self.counts.get(name, 0) + 1, f"Step {turn} of the writer"
        item = event(name, self.namespace, self.began, now, count, message=message)
        self._put(f"/api/v1/namespaces/{self.namespace}/events", item)
        self.counts[name], self.messages[name], self.last_step[name] = count, message, turn

    def _flip(self, source, turn, now):
        _, path, make = FLIPPED[source]
        item = make(self.namespace, since=self.began)
        item["status"]["conditions"] += conditions(now, **{CONDITION: turn % 2 == 0})
        item["status"]["conditions"][-1]["message"] = str(turn)
        # The lab's ClusterOperator has no status subresource.
        self._put(path, item, "/status" if source == "nodes" else "")

    def _put(self, path, item, subresource=""):
        """A write whose answer was lost may have happened, so it is repeated until confirmed."""
        own_path = f"{path}/{item['metadata']['name']}{subresource}"

        def accepted():
            with suppress(urllib3.exceptions.HTTPError):
                response = self.kube.request("PATCH", own_path, item)
                if response.status == 404:
                    response = self.kube.request("POST", path, item)
                return response.status < 300
            return False

        wait_for(accepted, what=f"a write to {path}")

    def advance(self, steps=15):
        """Take these steps at once: by default, more than a policy's history holds."""
        for _ in range(steps):
            self.step()

    def span_of(self, turn):
        """Return two times between which the server stored this step's changes."""
        return self.history[turn][0], self.ends[turn]

    def lost_flips(self, product, source, cluster="lab"):
        """Return the steps whose flips aren't stored. None may be doubled, altered or made up."""
        items = product.items(
            "changes", cluster=cluster, lane=FLIPPED[source][0], name=self.namespace
        )
        flips = [item for item in items if item["what"] == CONDITION]
        turns = [int(item["message"]) for item in flips]
        assert turns == sorted(set(turns)), f"{source}: a flip is doubled or out of order: {turns}"
        for turn, item in zip(turns, flips, strict=True):
            assert (item["after"], item["time"]) == (
                str(turn % 2 == 0),
                stamp(self.history[turn][0]),
            )
        return sorted(set(range(len(self.history))) - set(turns))

    def differences(self, product, cluster="lab"):
        """Say how what is stored differs from what was written, or return "" if it doesn't."""
        items = product.items("events", cluster=cluster, namespace=self.namespace)
        stored = Counter((item["name"], item["count"], item["message"]) for item in items)
        written = Counter((name, count, self.messages[name]) for name, count in self.counts.items())
        if stored != written:
            lacking, extra = list(written - stored), list(stored - written)
            return f"{len(lacking)} missing: {lacking[:1]}; {len(extra)} extra: {extra[:1]}"
        for source in self.flipped:
            if lost := self.lost_flips(product, source, cluster):
                return f"{source} lacks the flips of these steps: {lost}"
        policies = product.items("policies", cluster=cluster)
        causes = [it["causes"] for it in policies if it["managed_cluster"] == self.namespace]
        # Every entry is a flip, so one that is lost or doubled changes the causes.
        expected = [{"first": 1, "flip": len(self.history) - 1}]
        return "" if causes == expected else f"the policy's causes are {causes}, not {expected}"

    def wait_until_stored(self, product, cluster="lab"):
        with suppress(TimeoutError):
            wait_for(lambda: not self.differences(product, cluster))
        assert not (wrong := self.differences(product, cluster)), f"{cluster}: {wrong}"
