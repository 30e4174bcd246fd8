"""This module replays the histories that another version of the rules derived."""

from collections.abc import Sequence

from django.db import transaction

from collectors.clusters.models import Cluster
from collectors.policies.history import History
from collectors.policies.models import Template
from collectors.policies.recording import record
from collectors.policies.texts import Texts
from collectors.policies.versions import TRACKER_VERSION
from collectors.storage import bulk
from collectors.storage.database import Pause

TEMPLATES_AT_ONCE = 50


def replay_outdated(clusters: Sequence[Cluster]) -> None:
    by_id, pause = {cluster.pk: cluster for cluster in clusters}, Pause()
    outdated = Template.objects.exclude(rules_version=TRACKER_VERSION)
    affected = outdated.filter(cluster__in=bulk.ids_in(by_id)).values_list("cluster", flat=True)
    for pk in set(affected):
        ids = list(outdated.filter(cluster=pk).values_list("pk", flat=True))
        for batch in bulk.chunks(ids, TEMPLATES_AT_ONCE):
            with transaction.atomic():
                by_id[pk].lock()
                _replay(by_id[pk], list(outdated.filter(pk__in=batch)))
            pause.if_due()


def _replay(cluster: Cluster, templates: list[Template]) -> None:
    histories = [History.of(template) for template in templates]
    for history in histories:
        if history.tracker.last:
            history.rewind()
    record(histories, Texts(cluster))
    bulk.save(Template, templates)
