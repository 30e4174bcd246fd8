"""Policy objects and OLM messages, as their controllers write them."""

import json
from datetime import UTC, datetime, timedelta

from tests.lab.programs import sample

GROUP = "policy.open-cluster-management.io"
T0 = datetime(2025, 3, 1, 12, tzinfo=UTC)
GOOD = "Compliant; notification - configmaps [settings] found as specified in namespace shop"
BAD = "NonCompliant; violation - configmaps [settings] found but not as specified in namespace shop"
FIXED = "Compliant; notification - configmaps [settings] was updated successfully in namespace shop"
NO_CRD = (
    "NonCompliant; violation - couldn't find mapping resource with kind Widget, "
    "please check if you have CRD deployed"
)


def at(seconds):
    return T0 + timedelta(seconds=seconds)


def stamp(time):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def olm_samples():
    lines = sample("policies/olm-messages.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def acm_10204_pair():
    return [line["message"] for line in olm_samples() if line["url"].endswith("ACM-10204")]


def conflict(turn=0, version="v1.4.0"):
    """One conflict. Even and odd turns cite different rules, and order everything differently."""
    bundles = [f"shelf/market/stable/ledger.{each}" for each in ("v1.2.0", "v1.3.1", version)]
    installed = "@existing/books//ledger.v1.2.0"
    clauses = [
        "subscription ledger exists",
        "subscription ledger requires at least one of {}, {} or {}".format(*bundles),
        "clusterserviceversion ledger.v1.2.0 exists and is not referenced by a subscription",
        "{}, {}, {} and {} provide Ledger (books.example/v1)".format(*bundles, installed)
        if turn % 2
        else "{}, {}, {} and {} originate from package ledger".format(installed, *bundles),
    ]
    text = ", ".join(clauses[turn % 4 :] + clauses[: turn % 4])
    return (
        f"NonCompliant; the policy spec is valid, constraints not satisfiable: {text}, "
        "there are no relevant InstallPlans in the namespace, CatalogSource was found"
    )


def flood(length, start=0):
    return [(at(start + turn), conflict(turn)) for turn in range(length)]


def policy(history=(), name="ops.settings", on="east", template="settings", **options):
    """A replica whose history is the last ten of these (time, message) pairs."""
    entries = [
        {
            "eventName": f"{name}.{round(time.timestamp() * 10**6) * 1000:x}",
            "lastTimestamp": stamp(time),
            "message": message,
        }
        for time, message in reversed(list(history)[-10:])
    ]
    detail = {"templateMeta": {"name": template}, "history": entries}
    if entries:
        state = entries[0]["message"].partition(";")[0]
        detail["compliant"] = state if state in ("Compliant", "Pending") else "NonCompliant"
    definition = {
        "apiVersion": f"{GROUP}/v1",
        "kind": options.get("kind", "ConfigurationPolicy"),
        "metadata": {"name": template},
        "spec": {"severity": options.get("severity", "low"), **options.get("spec", {})},
    }
    return {
        "apiVersion": f"{GROUP}/v1",
        "kind": "Policy",
        "metadata": {
            "name": name,
            "namespace": on,
            "labels": {f"{GROUP}/root-policy": name, f"{GROUP}/cluster-name": on},
            "annotations": {f"{GROUP}/standards": options.get("standards", "")},
            **options.get("metadata", {}),
        },
        "spec": {
            "disabled": False,
            "remediationAction": options.get("action", "inform"),
            "policy-templates": [{"objectDefinition": definition}],
        },
        "status": {"details": [detail]},
    }


def updates(history, **options):
    """Each status through which a replica passes as this history is written."""
    return [policy(history[max(0, end - 9) : end + 1], **options) for end in range(len(history))]


def managed_cluster(name, status, since):
    condition = {
        "type": "ManagedClusterConditionAvailable",
        "status": status,
        "lastTransitionTime": stamp(since),
    }
    return {
        "apiVersion": "cluster.open-cluster-management.io/v1",
        "kind": "ManagedCluster",
        "metadata": {"name": name},
        "status": {"conditions": [condition]},
    }


def subscription(failure=None, name="ledger", **status):
    conditions = [{"type": "CatalogSourcesUnhealthy", "status": "False"}]
    if failure:
        conditions.append({"type": "ResolutionFailed", "status": "True", "message": failure})
    return {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "Subscription",
        "metadata": {"name": name, "namespace": "books"},
        "status": {"conditions": conditions, **status},
    }


def report(results, name="web", time=None, group="wgpolicyk8s.io/v1alpha2", kind="PolicyReport"):
    """A report on one Deployment, from {rule: result}."""
    timestamp = {"timestamp": {"seconds": int(time.timestamp()), "nanos": 0}} if time else {}
    return {
        "apiVersion": group,
        "kind": kind,
        "metadata": {"name": name, "namespace": "shop"},
        "scope": {"kind": "Deployment", "namespace": "shop", "name": "web"},
        "results": [
            {
                "source": "kyverno",
                "policy": "baseline",
                "rule": rule,
                "result": result,
                "message": f"rule {rule}: {result}",
                **timestamp,
            }
            for rule, result in results.items()
        ],
    }


def constraint(names=(), total=None, time=T0):
    violations = [
        {"enforcementAction": "warn", "kind": "Namespace", "name": name, "message": "no owner"}
        for name in names
    ]
    return {
        "apiVersion": "constraints.gatekeeper.sh/v1beta1",
        "kind": "NeedsLabels",
        "metadata": {"name": "owner"},
        "status": {
            "auditTimestamp": stamp(time),
            "totalViolations": len(names) if total is None else total,
            "violations": violations,
        },
    }
