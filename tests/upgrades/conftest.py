from io import StringIO
from itertools import count

import pytest
from django.core.management import call_command

from collectors.clusters.models import Cluster
from tests.upgrades.objects import as_lines, changed


@pytest.fixture
def snapshot(db, tmp_path):
    """Read a healthy cluster of this version, but for the objects that are given."""
    numbers = count()

    def read(name, version, *objects):
        (file := tmp_path / f"{next(numbers)}.json").write_bytes(
            as_lines(changed(version, *objects))
        )
        flags = f"--cluster={name}", f"--cluster-version={version}", "--at=2026-09-01T12:00:00Z"
        call_command("ingest", *flags, file, stdout=StringIO())
        return Cluster.objects.get(name=name)

    return read


@pytest.fixture
def checklist(admin_client):
    """Return the API's item for a cluster, with its checks by name."""

    def get(cluster, **query):
        response = admin_client.get("/api/v1/preflight", {"cluster": str(cluster), **query})
        (item,) = response.json()["items"]
        return item | {"checks": {check["check"]: check for check in item["checks"]}}

    return get
