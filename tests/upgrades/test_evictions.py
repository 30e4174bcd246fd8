"""The budgets check agrees with the real disruption controller and the server's own evictions."""

import random
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from tests.lab.processes import wait_for

WORKLOADS = 150
BUDGETS, PODS = (
    "/apis/policy/v1/namespaces/shop/poddisruptionbudgets",
    "/api/v1/namespaces/shop/pods",
)
CONTAINERS = {"containers": [{"name": "app", "image": "app"}]}


class Workload:
    def __init__(self, number):
        chance = random.Random(number)
        self.name, size = f"w{number}", chance.choice([0, 1, 1, 2, 2, 3, 4])
        self.owner = chance.choice(["ReplicaSet"] * 8 + [None, "Job"])
        # Without reading pods, those with no owner show only if one of them is ready.
        self.ready = [chance.random() < 0.75 or not (n or self.owner) for n in range(size)]
        self.budgets = [self._budget(chance, n) for n in range(1 + (chance.random() < 0.06))]

    def _budget(self, chance, number):
        limit = chance.choice(["minAvailable", "maxUnavailable"])
        spec = {
            limit: chance.choice([0, 1, 1, 2, 3, "0%", "25%", "50%", "80%", "100%"]),
            "selector": {"matchLabels": {"app": self.name}},
            "unhealthyPodEvictionPolicy": chance.choice([None, None, "AlwaysAllow"]),
        }
        return {"metadata": {"name": f"{self.name}-{number}"}, "spec": spec}

    def create(self, kube):
        labels, owners = {"app": self.name}, []
        if self.owner:
            group, uid = "batch" if self.owner == "Job" else "apps", "none"
            if self.owner == "ReplicaSet":
                template = {"metadata": {"labels": labels}, "spec": CONTAINERS}
                spec = {"replicas": len(self.ready), "selector": {"matchLabels": labels}}
                body = {"metadata": {"name": self.name}, "spec": spec | {"template": template}}
                made = kube.call("POST", "/apis/apps/v1/namespaces/shop/replicasets", body)
                uid = made["metadata"]["uid"]
            owner = {"apiVersion": f"{group}/v1", "kind": self.owner, "name": self.name}
            owners = [owner | {"uid": uid, "controller": True}]
        for number, is_ready in enumerate(self.ready):
            metadata = {
                "name": f"{self.name}-{number}",
                "labels": labels,
                "ownerReferences": owners,
            }
            kube.call("POST", PODS, {"metadata": metadata, "spec": CONTAINERS | {"nodeName": "a"}})
            self._report(kube, number, is_ready)
        for budget in self.budgets:
            kube.call("POST", BUDGETS, budget)

    def heal(self, kube):
        for number in (n for n, is_ready in enumerate(self.ready) if not is_ready):
            self._report(kube, number, True)
            self.ready[number] = True

    def _report(self, kube, number, is_ready):
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": str(is_ready)}]}
        kube.call("PATCH", f"{PODS}/{self.name}-{number}/status", {"status": status})

    def is_refused(self, kube):
        def refused(name):
            body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
            status = kube.request("POST", f"{PODS}/{name}/eviction?dryRun=All", body).status
            assert status in (201, 429, 500)
            return status != 201

        return any(refused(f"{self.name}-{number}") for number in range(len(self.ready)))

    def is_counted(self, statuses):
        """When a pod changes, the controller recounts only one of the budgets that share it."""
        own = [statuses[budget["metadata"]["name"]] for budget in self.budgets]
        reasons = [{it["reason"] for it in status.get("conditions", [])} for status in own]
        is_current = any(status["currentHealthy"] == sum(self.ready) for status in own)
        return all(reasons) and (is_current or {"SyncFailed"} in reasons)


def test_our_answer_is_the_servers_own(kube, connect, poll, checklist):
    def each(action):
        with ThreadPoolExecutor(4) as threads:
            return list(threads.map(lambda workload: action(workload, kube), workloads))

    def are_counted():
        statuses = {
            it["metadata"]["name"]: it["status"] for it in kube.call("GET", BUDGETS)["items"]
        }
        return all(workload.is_counted(statuses) for workload in workloads)

    def answers():
        wait_for(are_counted)
        poll(cluster, "budgets")
        found = defaultdict(lambda: "pass")
        for finding in reversed(checklist(cluster)["checks"]["disruption-budgets"]["findings"]):
            found[finding["name"].partition("-")[0]] = finding["result"]
        return [found[workload.name] for workload in workloads]

    workloads, cluster = [Workload(number) for number in range(WORKLOADS)], connect(kube)
    kube.namespace("shop")
    each(Workload.create)
    kube.start_controllers("disruption", "--kube-api-qps=500")
    before, refused_before = answers(), each(Workload.is_refused)
    has_ready_pods = [any(workload.ready) for workload in workloads]
    each(Workload.heal)
    after, refused_after = answers(), each(Workload.is_refused)

    rows = zip(workloads, before, refused_before, has_ready_pods, after, refused_after, strict=True)
    for workload, was, was_refused, had_ready_pods, now, is_refused in rows:
        told = vars(workload)
        # With no ready pod there may be nothing to refuse yet, though there soon will be.
        assert (was != "pass") == was_refused or (not had_ready_pods and was != "pass"), told
        assert was != "block" or is_refused, told
        assert now == ("block" if is_refused else "pass"), told
    assert min(Counter(before)[result] for result in ("pass", "warn", "block")) > 10
