import io
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.utils import timezone

from collectors.clusters.models import Cluster, Source
from collectors.files.models import Upload
from collectors.removals.models import Waiver
from dashboard.access.models import Token, User
from tests.files.builders import as_json, event
from tests.removals.made import APP
from tests.routes.calling import Api, faults, terms


def token(*arguments):
    call_command("token", *arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue().strip()


def test_a_token_writes_only_if_it_was_made_to_and_while_its_user_may(olga):
    Cluster.objects.create(name="east")
    reader, writer = Api(token("olga")), Api(token("olga", "--write"))
    assert "--write" in reader.post("clusters/east/poll", 403)["detail"]
    writer.post("clusters/east/poll", 202)
    olga.user_permissions.clear()
    writer.post("clusters/east/poll", 403)
    assert len(writer.items("clusters")) == 1
    with pytest.raises(CommandError, match="olga isn't an operator"):
        token("olga", "--write")
    assert Token.objects.count() == 2


def test_poll_now_makes_the_sources_due_or_says_why_not(api):
    for name, fields in {
        "east": {},
        "idle": {"paused": True},
        "case": {"access": "snapshot"},
    }.items():
        Cluster.objects.create(name=name, **fields)
    Source.objects.update(due_at=timezone.now() + timedelta(hours=1))
    assert api.post("clusters/east/poll", 202)["cluster"] == "east"
    assert "paused" in api.post("clusters/idle/poll", 409)["detail"]
    assert "snapshot" in api.post("clusters/case/poll", 409)["detail"]
    api.post("clusters/nowhere/poll", 404)
    due = Source.objects.filter(due_at__lte=timezone.now())
    assert set(due) == set(Source.objects.filter(cluster__name="east"))


def test_a_callers_waiver_holds_from_the_next_request_until_it_is_revoked(api, east):
    def verdict():
        return api.get("readiness")["items"][0]["verdict"]

    assert verdict() == "blocked"
    made = api.post("waivers", 201, **terms(cluster="east", user=APP, unnamed_too=True))
    assert (made["author"], made["state"], verdict()) == ("olga", "in_force", "ready")
    assert [it["user"] for it in made.pop("also")] == ["", ""]  # It called two APIs.
    assert "by olga" in api.post("waivers", 409, **terms(cluster="east", user=APP))["detail"]
    assert api.items("waivers")[0] == made

    revoked = api.post(f"waivers/{made['id']}/revoke", 200)
    assert (revoked["state"], revoked["revoked_by"], verdict()) == ("revoked", "olga", "blocked")
    assert api.post(f"waivers/{made['id']}/revoke", 200) == revoked
    Waiver.objects.update(expires_at=timezone.now())
    counts = [len(api.items("waivers", state=it)) for it in ("in_force", "expired", "revoked")]
    assert counts == [0, 2, 1]


def test_a_finding_of_the_checklist_is_waived_by_the_name_that_preflight_gives(api, east):
    def findings():
        items = api.get("preflight")["items"]
        return {it["finding"]: it for check in items[0]["checks"] for it in check["findings"]}

    name, before = next((name, it["result"]) for name, it in findings().items() if name)
    asked = terms(cluster="east", finding=name)
    made = api.post("waivers", 201, **asked)
    assert (findings()[name]["result"], findings()[name]["waiver"]["id"]) == ("waived", made["id"])
    assert (made["user"], made["finding"]) == (None, name)
    api.post("waivers", 409, **asked)
    api.post(f"waivers/{made['id']}/revoke", 200)
    assert findings()[name]["result"] == before != "waived"


def test_a_bad_waiver_names_its_field_and_stores_nothing(api, east):
    for field, fields in [
        ("user", {}),
        ("user", {"user": APP, "finding": "x"}),
        ("user", {"user": "nobody"}),
        ("api", {"user": APP, "api": "pods"}),
        ("apis", {"user": APP, "apis": "pods"}),
        ("api", {"finding": "x", "api": "pods"}),
        ("finding", {"finding": "x"}),
        ("target", {"finding": "x", "target": "soon"}),
        ("target", {"user": APP, "target": "1.26"}),
        ("reason", {"user": APP, "reason": " "}),
        ("reason", {"user": APP, "reason": "a\0b"}),
        ("last_day", {"user": APP, "last_day": "2020-01-01"}),
        ("cluster", {"user": APP, "cluster": "west"}),
    ]:
        assert list(faults(api.post("waivers", 422, **terms(cluster="east") | fields))) == [field]
    api.post("waivers", 400, **terms(cluster="east", user=APP, reason="\ud800"))
    assert not Waiver.objects.exists()


def files(*contents):
    return [SimpleUploadedFile(f"{n}.json", it) for n, it in enumerate(contents)]


def test_an_upload_is_followed_until_the_worker_has_read_it(api, olga, work):
    olga.groups.add(team := Group.objects.create(name="team"))
    sent = api.upload(202, files=files(as_json(event())), cluster="case", groups="team")
    assert (sent["state"], sent["files"]) == ("waiting", ["0.json"])
    api.upload(202, files=files(as_json(event()), b'{"items": ['), cluster="case")
    api.upload(202, files=files(b"LAST SEEN   TYPE\n5m          Normal\n"), cluster="table")
    work()
    whole, partly, refused = api.items("uploads")
    assert api.get(f"uploads/{sent['id']}") == whole
    assert (whole["state"], whole["kinds"][0]["stored"], whole["errors"]) == ("read", 1, [])
    assert (partly["state"], "1.json" in partly["errors"][0]) == ("read_in_part", True)
    assert (refused["state"], "-o json" in str(refused["errors"])) == ("refused", True)
    assert list(Cluster.objects.get().groups.all()) == [team]
    Api(Token.issue(User.objects.create(username="vera"))).get(f"uploads/{sent['id']}", 404)


def test_a_bad_upload_names_its_field_and_keeps_nothing(api, upload_dir):
    Cluster.objects.create(name="hidden").groups.add(Group.objects.create(name="others"))
    for field, value in [
        ("cluster", "two words"),
        ("cluster", "hidden"),
        ("group", "others"),
        ("groups", "others"),
        ("at", "yesterday"),
        ("version", "latest"),
        ("files", []),
        ("file", files(b"{}")),
    ]:
        answer = api.upload(422, **{"files": files(b"{}"), "cluster": "case", field: value})
        assert list(faults(answer)) == [field]
    assert (Upload.objects.count(), upload_dir.exists()) == (0, False)
    upload_dir.touch()  # A file is in the way of the folder.
    assert "couldn't keep" in api.upload(507, files=files(b"{}"), cluster="case")["detail"]
