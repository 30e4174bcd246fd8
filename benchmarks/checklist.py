"""This benchmark polls one very large cluster, and times its upgrade checklist.

The cluster has 500 nodes, 2,000 disruption budgets and 5,000 copied ClusterServiceVersions.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.measure import Yardstick, cost_of, report
from collectors.formats.decoding import Object
from tests.lab.crds import loose_crd
from tests.lab.kubernetes import Kubernetes
from tests.lab.product import Product
from tests.upgrades import objects as o

NODES, BUDGETS, COPIES, NAMESPACES = 500, 2000, 5000, 250
# A real CSV's description and icon make it about this large.
CSV_BYTES = 20_000

_TIME_THE_JUDGE = """
from benchmarks.measure import seconds_of
from collectors.clusters.models import Cluster
from collectors.findings.assessing import assess_due
from collectors.findings.validity import mark_outdated
everyone = Cluster.objects.all()
print(seconds_of(lambda: (mark_outdated(everyone), assess_due(everyone))))
"""


def large_cluster(yardstick: Yardstick, folder: Path) -> None:
    with Kubernetes(folder / "large") as kube, ThreadPoolExecutor(8) as threads:
        for item in (o.cluster_version("4.21.3"), o.csv()):
            scope = "Namespaced" if "namespace" in item["metadata"] else "Cluster"
            kube.apply(loose_crd(item["apiVersion"], item["kind"], scope))
        kube.call(
            "POST", "/apis/config.openshift.io/v1/clusterversions", o.cluster_version("4.21.3")
        )
        for number in range(NAMESPACES):
            kube.namespace(f"team-{number}")
        list(threads.map(lambda each: _create(kube, *each), _objects()))
        product = Product(folder / "checklist", PYTHONPATH=str(Path(__file__).parents[1]))
        product.run("connect", "--kubeconfig", kube.kubeconfig())
        cost = cost_of([product.program, "poll"], product.environment)
    printed, k = product.run("preflight", code=3).stdout, yardstick()
    assert "It has 20 operators" in printed
    report("A poll of 500 nodes, 2,000 budgets and 5,000 copied CSVs", cost.megabytes, 300, "MB")
    print(f"| Its time | {cost.seconds:.1f} s | | |")
    seconds = float(product.run("shell", "-v0", "-c", _TIME_THE_JUDGE).stdout)
    report("Assessing that cluster, for every target", seconds, k / 10, "s", "K/10")


def _objects() -> Iterator[tuple[str, Object]]:
    """One budget in twenty never allows an eviction. Half of the copies have no label."""
    for number in range(NODES):
        node = o.node(f"worker-{number}", "1.34.2")
        node["status"]["images"] = [
            {"names": [f"example.com/app-{n}@{'0' * 64}"]} for n in range(50)
        ]
        yield "/api/v1/nodes", node
    for number in range(BUDGETS):
        budget = o.budget(f"app-{number}", desired=2 if number % 20 else 3)
        budget["metadata"]["namespace"] = namespace = f"team-{number % NAMESPACES}"
        budget["status"]["observedGeneration"] = 1
        yield f"/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets", budget
    operators = COPIES // NAMESPACES
    for number in range(COPIES + operators):
        namespace = f"team-{number // operators}" if number < COPIES else "default"
        labels = {"olm.copiedFrom": "default"} if number < COPIES // 2 else None
        status = {"reason": "Copied"} if number < COPIES else {}
        csv = o.csv(place=f"{namespace}/operator-{number % operators}", labels=labels, **status)
        path = f"/apis/operators.coreos.com/v1alpha1/namespaces/{namespace}/clusterserviceversions"
        yield path, csv | {"spec": {"description": "x" * CSV_BYTES}}


def _create(kube: Kubernetes, path: str, item: Object) -> None:
    kube.call("POST", path, item)
    if item["kind"] == "PodDisruptionBudget":
        kube.call("PATCH", f"{path}/{item['metadata']['name']}/status", {"status": item["status"]})
