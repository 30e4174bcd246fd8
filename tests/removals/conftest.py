from datetime import UTC, datetime

import pytest

from collectors.clusters.models import Cluster
from collectors.removals.target import parse_target
from dashboard.removals.api.readiness import readiness_item
from dashboard.removals.queries import assessed
from tests.files.conftest import read, upload_dir, work  # noqa: F401
from tests.removals.fleet import snapshot
from tests.removals.made import SCALERS, audit_event


@pytest.fixture
def readiness(db):
    """A cluster's item in the API's list, with its findings by API."""

    def of(cluster, target=None):
        [row] = assessed(Cluster.objects.filter(pk=cluster.pk), target and parse_target(target))
        item = readiness_item(row).model_dump()
        findings = {finding["api"]: finding for finding in item["findings"]}
        for finding in findings.values():
            finding["by_user"] = {it["user"]: it["requests"] for it in finding["callers"]}
        return item | {"findings": findings, "why": " ".join(item["reasons"])}

    return of


@pytest.fixture
def live(db):
    """A Kubernetes 1.25 cluster whose sources were all just polled."""
    cluster = Cluster.objects.create(name="live", kubernetes_version="v1.25.3")
    cluster.sources.update(outcome="ok", last_success=datetime.now(UTC))
    return cluster


@pytest.fixture
def east(db):
    reads = [audit_event(name="exempt", query=f"?resourceVersion={n}") for n in range(3)]
    return snapshot("east", *reads, audit_event(SCALERS))


@pytest.fixture
def viewer(client, django_user_model):
    client.force_login(user := django_user_model.objects.create_user("kim"))
    return user
