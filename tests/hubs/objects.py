"""A hub's objects, as its controllers write them."""

import base64

from collectors.hubs.parse import AVAILABLE, TOKEN_LABEL


def managed_cluster(name, available="True", openshift="4.16.32", url=None, claims=(), **labels):
    claims = {"version.openshift.io": openshift, **dict(claims)}
    condition = {
        "type": AVAILABLE,
        "status": available,
        "reason": "ManagedClusterAvailable",
        "message": "",
        "lastTransitionTime": "2025-03-01T12:00:00Z",
    }
    return {
        "apiVersion": "cluster.open-cluster-management.io/v1",
        "kind": "ManagedCluster",
        "metadata": {"name": name, "labels": labels},
        "spec": {
            "hubAcceptsClient": True,
            "managedClusterClientConfigs": [{"url": url}] if url else [],
        },
        "status": {
            "conditions": [condition] if available else [],
            "version": {"kubernetes": "v1.29.10+67d3387"},
            "clusterClaims": [{"name": key, "value": it} for key, it in claims.items() if it],
        },
    }


def token_secret(namespace, token, name="watchkeeper", labels=None):
    labels = {TOKEN_LABEL: "true"} if labels is None else labels
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"namespace": namespace, "name": name, "labels": labels},
        "data": {"token": base64.b64encode(token.encode()).decode()},
    }
