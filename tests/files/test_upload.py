import os
from datetime import UTC, datetime, timedelta

import pytest
from django.contrib.auth.models import Group, Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.utils import timezone
from playwright.sync_api import expect

from collectors.clusters.models import Cluster
from collectors.files import limits, uploads
from collectors.files.models import Upload
from tests.files.builders import as_json, as_tar, event, write
from tests.lab.browser import signed_in
from tests.lab.product import PASSWORD, Product

ARCHIVE = as_tar({"a.json": as_json(event()), "<b>.yaml": b"a: 1\nb: c: d", "c.txt": b"hi"}, "gz")


def send(client, data=ARCHIVE, **fields):
    files = [SimpleUploadedFile("case.tgz", data)]
    return client.post("/upload/", {"files": files, "cluster": "case", **fields})


@pytest.fixture
def operator(client, django_user_model):
    user = django_user_model.objects.create_user("olga")
    user.user_permissions.add(Permission.objects.get(codename="operate"))
    client.force_login(user)
    return client


def hide(name):
    cluster, _ = Cluster.objects.get_or_create(name=name, access=Cluster.Access.SNAPSHOT)
    cluster.groups.add(Group.objects.create(name="others"))
    return cluster


def test_an_upload_waits_for_the_worker_and_is_deleted_once_read(operator, work, upload_dir):
    send(operator, version="4.13", at="2024-03-05 14:00")
    assert "Waiting for the worker" in operator.get("/upload/").text
    assert not Cluster.objects.exists()
    work()
    cluster = Cluster.objects.get()
    assert (cluster.events.count(), cluster.kubernetes_version) == (1, "1.26")
    assert cluster.captured_at == datetime(2024, 3, 5, 14, tzinfo=UTC)
    page = operator.get("/upload/").text
    assert "case.tgz/&lt;b&gt;.yaml, line 2" in page
    assert "case.tgz/c.txt: not Kubernetes objects" in page
    assert '<div id="uploads">' in page  # It is no longer refreshed.
    assert list(upload_dir.iterdir()) == []


def test_a_refused_upload_says_why_and_leaves_nothing(operator, work, upload_dir):
    send(operator, b"LAST SEEN   TYPE\n5m          Normal\n")
    work()
    assert "save it with -o json" in operator.get("/upload/").text
    assert (list(Cluster.objects.all()), list(upload_dir.iterdir())) == ([], [])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"files": []}, "Choose at least one file"),
        ({"cluster": "../etc"}, "letters (a to z), digits"),
        ({"cluster": "hidden"}, "Choose another"),
        ({"cluster": "HIDDEN"}, "Choose another"),
        ({"cluster": "polled", "version": "1.30"}, "tells its own version"),
        ({"version": "latest"}, "is not a version"),
        ({"at": "05/03/2024"}, "Write the time as"),
        ({"at": "2999-01-01 00:00"}, "in the future"),
        ({"data": bytes(10_001)}, "An upload takes up to"),
    ],
)
def test_a_mistake_in_the_form_is_named_and_nothing_is_kept(operator, monkeypatch, fields, message):
    monkeypatch.setattr(limits, "MAX_UPLOAD", 10_000)
    hide("hidden")
    Cluster.objects.create(name="polled")
    response = send(operator, **fields)
    assert response.status_code == 422
    assert message in response.context["errors"].as_text()
    assert not Upload.objects.exists()


def test_viewers_can_neither_upload_nor_touch_the_samples(client, django_user_model):
    client.force_login(django_user_model.objects.create_user("vera"))
    for url in ("/upload/", "/samples/", "/samples/remove/"):
        assert client.post(url).status_code == 403


def test_a_report_is_for_its_sender_and_only_while_they_see_the_cluster(
    operator, admin_client, work
):
    send(operator)
    work()
    assert "case.tgz" not in admin_client.get("/upload/").text
    hide("case")
    assert "case" not in operator.get("/upload/").text


def test_a_cluster_hidden_while_the_upload_waited_gets_nothing(operator, work):
    send(operator)
    cluster = hide("case")
    work()
    assert (cluster.events.count(), Upload.objects.get().refusal) == (0, [uploads.NAME_UNAVAILABLE])


def test_an_operator_can_limit_a_new_snapshot_to_their_own_groups(operator, work):
    ours = Group.objects.create(name="ours")
    ours.user_set.add(operator.session["_auth_user_id"])
    others = Group.objects.create(name="others")
    assert "groups" in send(operator, groups=[others.pk]).context["errors"]
    send(operator, groups=[ours.pk])
    work()
    assert list(Cluster.objects.get().groups.all()) == [ours]


def test_a_limit_that_cannot_be_kept_refuses_the_upload(admin_client, work):
    group = Group.objects.create(name="sre")
    Cluster.objects.create(name="open")
    response = send(admin_client, cluster="open", groups=[group.pk])
    assert "only an admin can change who sees it" in response.text
    send(admin_client, groups=[group.pk])
    group.delete()
    work()
    assert "has been deleted" in Upload.objects.get().refusal[0]
    assert not Cluster.objects.filter(name="case").exists()


def test_uploads_are_read_one_at_a_time(operator):
    send(operator)
    send(operator)
    (first,) = Upload.to_enqueue()
    Upload.claim(first, among=Upload.due())
    assert Upload.to_enqueue() == []


def fail_with(error):
    def fail(*_):
        raise error

    return fail


def test_an_interrupted_upload_is_tried_three_times(operator, work, monkeypatch, upload_dir):
    monkeypatch.setattr(uploads, "ingest", fail_with(OperationalError("restarting")))
    send(operator)
    for _ in range(3):
        with pytest.raises(OperationalError):
            work()
        Upload.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    work()
    assert "interrupted 3 times" in Upload.objects.get().refusal[0]
    assert list(upload_dir.iterdir()) == []


def test_a_fault_in_the_product_ends_the_upload(operator, work, monkeypatch, upload_dir):
    monkeypatch.setattr(uploads, "ingest", fail_with(KeyError("bug")))
    send(operator)
    work()
    assert "log has the cause" in Upload.objects.get().refusal[0]
    assert list(upload_dir.iterdir()) == []


def test_old_reports_and_stray_files_are_swept(operator, work, upload_dir):
    send(operator)
    work()
    Upload.objects.update(finished_at=timezone.now() - timedelta(days=8))
    send(operator)
    write(upload_dir, {f"{'a' * 32}/0": b"stray", "lost+found/0": b"not ours"})
    for folder in upload_dir.iterdir():
        os.utime(folder, (0, 0))
    write(upload_dir, {f"{'b' * 32}/0": b"still arriving"})
    list(uploads.sweep())
    kept = {Upload.objects.get().key.hex, "b" * 32, "lost+found"}
    assert {folder.name for folder in upload_dir.iterdir()} == kept


@pytest.mark.parametrize("count", [1, 5])
def test_the_page_takes_a_fixed_number_of_queries(
    admin_client, work, django_assert_num_queries, count
):
    for number in range(count):
        send(admin_client, cluster=f"case-{number}")
    work()
    with django_assert_num_queries(5):
        admin_client.get("/upload/")


@pytest.mark.slow
def test_a_newcomer_loads_the_samples_removes_them_and_uploads_their_own(tmp_path):
    product = Product(tmp_path)
    with product.serving(), signed_in(product.url, PASSWORD) as page:
        page.get_by_role("button", name="Load the sample fleet").click()
        expect(page.get_by_role("link", name="sample-prod-east", exact=True)).to_be_visible()
        page.get_by_role("button", name="Remove the samples").click()
        page.get_by_role("link", name="Upload files").click()
        file = {"name": "case.tgz", "mimeType": "application/gzip", "buffer": ARCHIVE}
        page.get_by_label("Files").set_input_files(file)
        page.get_by_label("Cluster", exact=True).fill("my-case")
        page.get_by_label("Version").fill("latest")
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_text("is not a version")).to_be_visible()
        expect(page.get_by_label("Cluster", exact=True)).to_have_value("my-case")
        page.get_by_label("Version").fill("1.30")
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_role("row", name="Event 1 0")).to_be_visible()
        assert [cluster["name"] for cluster in product.items("clusters")] == ["my-case"]
