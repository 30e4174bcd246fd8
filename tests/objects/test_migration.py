"""Objects that the kubelet app stored in its own tables move whole to the shared ones."""

import json
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.objects.kinds import KUBELET_CONFIG, NODE, POOL
from collectors.objects.load import ObjectList, load_objects
from collectors.objects.models import StoredObject
from tests.kubelet.objects import config, node, pool

migration = import_module("collectors.kubelet.migrations.0002_shared_objects_and_list_rows")


@pytest.fixture
def old_models(transactional_db):
    old = MigrationLoader(connection).project_state(("kubelet", "0001_initial")).apps
    models = [old.get_model("kubelet", name) for name in ("Listing", "StoredObject")]
    with connection.schema_editor() as editor:
        for model in models:
            editor.create_model(model)
    yield models
    with connection.schema_editor() as editor:
        for model in models:
            editor.delete_model(model)


def test_objects_keep_their_bodies_their_times_and_their_origin(old_models):
    listings, objects = (model.objects for model in old_models)
    now, day = timezone.now(), timedelta(days=1)
    polled, listing, dump = (
        Cluster.objects.create(name=it) for it in ("polled", "listing", "dump")
    )
    listing.sources.update(cursor={"nodes/": {"next_page": "token"}})
    listings.create(cluster_id=polled.pk, kind="KubeletConfig", whole_at=now)
    rows = [
        (polled, pool(), now, now - day),
        (polled, node(), now, now + day),
        (listing, node(), None, now - day),
        (dump, config("maxPods: 500"), None, now - day),
    ]
    for cluster, body, whole_at, seen_at in rows:
        place = {"cluster_id": cluster.pk, "kind": body["kind"]}
        listings.create(**place, whole_at=whole_at)
        name = body["metadata"]["name"]
        objects.create(**place, name=name, body=json.dumps(body), seen_at=seen_at, version=7)

    with connection.schema_editor() as editor:
        migration.move_objects(apps, editor)

    loaded = load_objects([polled, dump], [KUBELET_CONFIG, POOL, NODE])
    assert list(loaded[polled.pk].values()) == [
        ObjectList(items, is_read=True, is_polled=True) for items in ([], [pool()], [node()])
    ]
    unread = ObjectList()
    assert list(loaded[dump.pk].values()) == [
        ObjectList([rows[3][1]], is_read=True),
        unread,
        unread,
    ]
    moved = StoredObject.objects.order_by("cluster", "kind")
    assert list(moved.values_list("is_polled", "seen_at", "version")) == [
        (True, now - day, 7),
        (False, now + day, 7),
        (True, now - day, 7),
        (False, now - day, 7),
    ]
