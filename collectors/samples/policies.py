"""This generates a hub's policies, which are quiet but for one example of each kind of churn."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random

from collectors.formats.decoding import Object
from collectors.samples.fleet import HUB, PROD_EAST, PROD_WEST, Sample, stamp

GROUP = "policy.open-cluster-management.io"
EAST, WEST, EDGE, SILENT = PROD_EAST.name, PROD_WEST.name, "edge-1", "edge-2"
SECURITY = {
    "standards": "NIST SP 800-53",
    "categories": "CM Configuration Management",
    "controls": "CM-2 Baseline Configuration, CM-6 Configuration Settings",
}
BASELINE = {"standards": "Site baseline", "categories": "Platform", "controls": "SB-1"}
LONG_AGO = 6 * 24 * 60
NO_CRD = (
    "NonCompliant; violation - couldn't find mapping resource with kind PtpConfig, "
    "please check if you have CRD deployed"
)

# Each entry has its minutes before the capture, and its message. The oldest comes first.
History = list[tuple[float, str]]


def files_for(sample: Sample, now: datetime) -> dict[str, list[Object]]:
    if sample is not HUB:
        return {}
    chance = Random(sample.name)
    # Partway through the flood the catalog gains a version, which is the one real change.
    flood = [(40 - step / 10, _conflict(chance, 4 + (step > 250))) for step in range(400)]
    stamped = [_expiry(400 - step / 6, now) for step in range(150)]
    no_crd: History = [(4300, NO_CRD)]
    ingress, banner = "ingresscontrollers [default]", "consolenotifications [banner]"
    # Each policy has a severity, the object that it wants, and its trouble on each cluster.
    policies: dict[str, tuple[str, str, dict[str, History]]] = {
        "ops.gatekeeper-operator": ("high", "subscriptions [gatekeeper]", {EAST: flood}),
        "ops.ingress-replicas": ("medium", ingress, {EAST: _flapping(ingress, 300)}),
        "ops.banner": ("low", banner, {EDGE: _flapping(banner, 90)}),
        "edge.banner": ("low", banner, {EDGE: _flapping(banner, 87)}),
        "edge.ptp": ("medium", "ptpconfigs [follower]", {EDGE: no_crd, SILENT: no_crd}),
        "security.certificates": ("high", "certificates [router]", {EDGE: stamped}),
        "security.etcd-encryption": ("critical", "apiservers [cluster]", {}),
    }
    statuses: list[Object] = []
    for name, (severity, wanted, trouble) in policies.items():
        placed = LONG_AGO, f"Compliant; notification - {wanted} found as specified"
        for cluster in (EDGE, SILENT) if name.startswith("edge.") else (EAST, WEST, EDGE, SILENT):
            statuses += _statuses(name, cluster, severity, [placed, *trouble.get(cluster, [])], now)
    clusters = [_managed(name, now) for name in (EAST, WEST, EDGE, SILENT)]
    return {"policies.jsonl": statuses, "managedclusters.jsonl": clusters}


def _flapping(wanted: str, began: int) -> History:
    broken = f"NonCompliant; violation - {wanted} found but not as specified"
    mended = f"Compliant; notification - {wanted} was updated successfully"
    return [each for at in range(began, 0, -7) for each in ((at, broken), (at - 0.5, mended))]


def _expiry(minutes: float, now: datetime) -> tuple[float, str]:
    checked = stamp(now - timedelta(minutes=minutes))
    return minutes, f"NonCompliant; the certificate expires in 12 days (checked at {checked})"


def _conflict(chance: Random, versions: int) -> str:
    offered = [f"catalog/marketplace/stable/gatekeeper.v3.{11 + n}.0" for n in range(versions)]
    rivals = chance.sample([*offered, "@existing/operators//gatekeeper.v3.11.0"], versions + 1)
    rules = "originate from package gatekeeper", "provide Gatekeeper (gatekeeper.sh/v1)"
    wanted = f"at least one of {', '.join(offered[:0:-1])} or {offered[0]}"
    clauses = [
        "subscription gatekeeper exists",
        f"subscription gatekeeper requires {wanted}",
        "clusterserviceversion gatekeeper.v3.11.0 exists and is not referenced by a subscription",
        f"{', '.join(rivals[1:])} and {rivals[0]} {chance.choice(rules)}",
    ]
    return (
        "NonCompliant; the policy spec is valid, constraints not satisfiable: "
        f"{', '.join(chance.sample(clauses, 4))}, there are no relevant InstallPlans"
    )


def _statuses(
    name: str, cluster: str, severity: str, history: History, now: datetime
) -> Iterator[Object]:
    """Yield the replica as it would be read just often enough to miss none of its history."""
    entries = [
        {"lastTimestamp": stamp(now - timedelta(minutes=minutes)), "message": text}
        for minutes, text in history
    ]
    template = {"name": name.partition(".")[2]}
    kind = "OperatorPolicy" if name.endswith("operator") else "ConfigurationPolicy"
    version = "v1beta1" if kind == "OperatorPolicy" else "v1"
    definition: Object = {"apiVersion": f"{GROUP}/{version}", "kind": kind, "metadata": template}
    definition["spec"] = {"severity": severity}
    classification = SECURITY if name.startswith("security.") else BASELINE
    for start in range(0, len(entries), 9):
        shown = entries[start : start + 9][::-1]
        state = shown[0]["message"].partition(";")[0]
        detail = {"templateMeta": template, "compliant": state, "history": shown}
        yield {
            "apiVersion": f"{GROUP}/v1",
            "kind": "Policy",
            "metadata": {
                "name": name,
                "namespace": cluster,
                "labels": {f"{GROUP}/root-policy": name},
                "annotations": {f"{GROUP}/{key}": it for key, it in classification.items()},
            },
            "spec": {"policy-templates": [{"objectDefinition": definition}]},
            "status": {"details": [detail]},
        }


def _managed(name: str, now: datetime) -> Object:
    condition = {
        "type": "ManagedClusterConditionAvailable",
        "status": "Unknown" if name == SILENT else "True",
        "lastTransitionTime": stamp(now - timedelta(minutes=130 if name == SILENT else LONG_AGO)),
    }
    return {
        "apiVersion": "cluster.open-cluster-management.io/v1",
        "kind": "ManagedCluster",
        "metadata": {"name": name},
        "status": {"conditions": [condition]},
    }
