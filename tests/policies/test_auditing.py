from datetime import timedelta

from django.utils import timezone

from collectors.policies.models import Downtime, Template
from tests.policies.objects import GOOD, GROUP, policy
from tests.policies.test_polling import install


def test_polls_note_their_downtime_and_fill_in_controls(kube, connect, poll, admin_client):
    def report(**params):
        return admin_client.get("/api/v1/policies/report", params).json()["items"]

    install(kube, "policies")
    cluster, began = connect(kube), timezone.now() - timedelta(hours=2)
    metadata = {"annotations": {f"{GROUP}/controls": "CM-2, CM-6"}}
    kube.apply(policy([(began, GOOD)], on=kube.namespace("audited"), metadata=metadata))
    for source in "managedclusters", "policies":
        poll(cluster, source)
    # This is how an earlier release left it. The policy is quiet, so no watch will bring it again.
    Template.objects.update(controls="", is_classified=False)
    assert report(control="CM-6") == []
    poll(cluster, "policies")
    [item] = report(control="CM-6", since=began.isoformat())
    assert (item["gaps"], Downtime.objects.count()) == ([], 0)

    url = cluster.url
    cluster.url = url.replace("https:", "http:")
    cluster.save()
    assert poll(cluster, "policies").state.is_failure
    [[ongoing]] = (it["gaps"] for it in report(since=began.isoformat()))
    cluster.url = url
    cluster.save()
    assert poll(cluster, "policies").state == "ok"
    poll(cluster, "policies")
    [[ended]] = (it["gaps"] for it in report(since=began.isoformat()))
    assert "haven't been read since" in ongoing["reason"]
    assert ("wasn't polled" in ended["reason"], ended["start"] <= ongoing["start"]) == (True, True)
