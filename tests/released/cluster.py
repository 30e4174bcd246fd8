"""This sets up the small OpenShift hub that the released databases were polled from."""

from pathlib import Path

import yaml

from tests.lab.programs import sample

FOLDER = Path(__file__).with_name("acb5943")
ENCRYPTION_KEY = "dGhpcy1rZXktaXMtb25seS1mb3ItdGhlLXRlc3RzISE="
# Each route's items must come back the same, apart from keys that are added.
ROUTES = ("clusters", "events", "policies", "kubelet", "readiness")
CRDS = ("apirequestcounts", "clusterversions", "kubeletconfigs", "machineconfigpools", "policies")


def furnish(kube, objects):
    kube.apply(*(yaml.safe_load(sample(f"crds/{name}.yaml").read_text()) for name in CRDS))
    for item in objects:
        if namespace := item["metadata"].get("namespace"):
            kube.namespace(namespace)
        kube.apply(item)
