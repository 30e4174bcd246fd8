from itertools import count

import pytest

from collectors.clusters.models import Cluster
from collectors.files.ingest import ingest
from collectors.files.inputs import Input
from collectors.files.target import Target
from tests.health.objects import at
from tests.removals.made import lines


@pytest.fixture
def read(db, tmp_path):
    """Read objects into a cluster, as a file that was captured at a time."""
    numbers = count()

    def run(*objects, captured=None, into="east"):
        (file := tmp_path / f"{next(numbers)}.json").write_bytes(lines(objects))
        ingest(Target(into), [Input(file.name, file)], captured or at(60))
        return Cluster.objects.get(name=into)

    return run


@pytest.fixture
def changes(admin_client):
    """Return the API's items, or only some fields of each."""

    def get(*fields, **params):
        response = admin_client.get("/api/v1/changes", {"limit": 1000, **params})
        assert response.status_code == 200, response.text
        items = response.json()["items"]
        return [tuple(item[name] for name in fields) for item in items] if fields else items

    return get
