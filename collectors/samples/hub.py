"""The sample hub manages the two production samples, so its policies show on their pages."""

from typing import Any

from collectors.clusters.models import Cluster
from collectors.findings.validity import mark_outdated
from collectors.samples.fleet import HUB, PROD_EAST, PROD_WEST


def link_to_hub(instance: Cluster, created: bool, **_: Any) -> None:
    if created and instance.is_sample:
        samples = Cluster.objects.filter(is_sample=True)
        if hub := samples.filter(name=HUB.name).first():
            samples.filter(name__in=[PROD_EAST.name, PROD_WEST.name]).update(hub=hub)
            mark_outdated(samples)
