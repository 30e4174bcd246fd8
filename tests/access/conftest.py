from datetime import timedelta
from unittest import mock

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster, Source
from collectors.files.models import Upload
from collectors.samples import archive, loading
from collectors.samples.fleet import HUB, PROD_EAST, PROD_WEST

MARKUP = "<x-markup a='\">"
FREE_TEXT = {"message", "note", "userAgent", "username"}


def with_markup(value, key=None):
    if isinstance(value, dict):
        return {name: with_markup(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [with_markup(item) for item in value]
    return f"{value} {MARKUP}" if key in FREE_TEXT and isinstance(value, str) else value


def _add_what_people_and_polls_leave(user):
    """Give each live cluster a gap, a waiver and an upload, which the samples don't have."""
    now, hour = timezone.now(), timedelta(hours=1)
    for cluster in Cluster.objects.live():
        cluster.record_gap("events", now - 3 * hour, now - 2 * hour, MARKUP)
        cluster.waivers.create(user="retired", reason=MARKUP, author="olga", expires_at=now + hour)
        Upload.objects.create(
            user=user, cluster=cluster, cluster_name=cluster.name, due_at=None, finished_at=now
        )


@pytest.fixture
def fleet(db, monkeypatch, admin_user):
    """The sample fleet with markup in its texts, partly live, and with the clock stopped."""
    told = [lambda *it, story=story: with_markup(story(*it)) for story in archive.GENERATORS]
    monkeypatch.setattr(archive, "GENERATORS", told)
    with mock.patch("django.utils.timezone.now", return_value=timezone.now()):
        loading.load()
        for cluster in Cluster.objects.filter(name__in=[PROD_EAST.name, PROD_WEST.name]):
            cluster.access, cluster.is_sample = "token", False
            cluster.save()
        Source.objects.update(outcome="ok", last_success=timezone.now())
        Source.objects.filter(name="version").update(outcome="error", error=MARKUP)
        Cluster.objects.filter(name=PROD_WEST.name).update(hub=Cluster.objects.get(name=HUB.name))
        _add_what_people_and_polls_leave(admin_user)
        yield
