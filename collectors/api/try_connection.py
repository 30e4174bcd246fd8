"""The worker runs this when a person chooses "Test connection"."""

from django.utils import timezone

from collectors.api import backoff
from collectors.api.clients import client_for
from collectors.api.outcome import outcome_of
from collectors.clusters.models import Cluster, ConnectionTest, State
from collectors.formats.decoding import text_at


def try_connection(test: ConnectionTest) -> None:
    """Read the version and an event. The version alone proves little, as anyone may read it."""
    cluster = test.cluster or Cluster(**test.draft or {})
    with outcome_of(test) as outcome:
        client = client_for(cluster)
        version = text_at(client.get("/version"), "gitVersion")
        for namespace in cluster.namespaces or [""]:
            client.page(client.find("", "events"), namespace, limit=1)
        outcome.message = f"Connected to Kubernetes {version}, and events can be read."
    test.finish(
        outcome=outcome.state, message=outcome.message, finished_at=timezone.now(), draft=None
    )
    if outcome.state == State.OK and test.cluster:
        backoff.end(test.cluster.sources.all())
