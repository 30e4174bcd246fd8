from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from tests.events.browsing import headline, next_refresh
from tests.events.fixtures import event, stamp
from tests.lab.processes import wait_for

LONG = "a-deployment-with-a-name-of-fifty-one-characters-xx"


def workload(kind, name, **spec):
    pod = {"containers": [{"name": "app", "image": "app"}], "tolerations": [{"operator": "Exists"}]}
    if kind in ("Job", "CronJob"):
        job = {"template": {"spec": {**pod, "restartPolicy": "Never"}}}
        version, spec = "batch/v1", {**spec, "jobTemplate": {"spec": job}} if spec else job
    else:
        template = {"metadata": {"labels": {"app": name}}, "spec": pod}
        version, spec = (
            "apps/v1",
            {"selector": {"matchLabels": {"app": name}}, "template": template},
        )
    metadata = {"namespace": "default", "name": name}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}


def test_stories_of_real_workloads_and_an_api_server_that_stops(own_kube, page, connect, poll):
    kube = own_kube()
    overdue = {"status": {"lastScheduleTime": stamp(timezone.now() - timedelta(days=2))}}
    kube.apply(
        {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}},
        workload("Deployment", LONG),
        workload("StatefulSet", "db"),
        workload("DaemonSet", "agent"),
        workload("Job", "once"),
        workload("CronJob", "backup", schedule="0 0 * * *") | overdue,
    )
    kube.start_controllers("deployment,replicaset,statefulset,daemonset,job,cronjob")
    cluster = connect(kube)

    def has_every_creation():
        poll(cluster, "events")
        created = cluster.events.filter(reason__in=["SuccessfulCreate", "ScalingReplicaSet"])
        return len(set(created.values_list("kind", "object"))) >= 7

    def open_story(kind, name, namespace="default"):
        page.goto(f"/events/object/?cluster=lab&namespace={namespace}&kind={kind}&name={name}")

    wait_for(has_every_creation)
    for pod in kube.call("GET", "/api/v1/pods")["items"]:
        item, owners = pod, []
        while references := item["metadata"].get("ownerReferences"):
            owners.append(f"{references[0]['kind']} {references[0]['name']}")
            metadata = {"namespace": "default", "name": references[0]["name"]}
            item = kube.call("GET", kube.path_of({**references[0], "metadata": metadata}))
        open_story("Pod", pod["metadata"]["name"])
        expect(page.locator("#relatives a[href*='kind=']")).to_have_text(owners)
        expect(page.locator("#relatives")).not_to_contain_text("probably")

    open_story("Deployment", LONG)
    rows = page.locator("#story > tbody").evaluate_all("rows => rows.map((it) => it.id)")
    in_order = cluster.events.filter(object__startswith=LONG).order_by("version")
    assert rows == [f"event-{it.pk}" for it in in_order]

    open_story("Node", "n1")
    for namespace in ("default", "kube-system"):
        warning = event("n1.1", namespace, timezone.now(), about="Node/n1")
        warning["involvedObject"]["namespace"] = "" if namespace == "default" else namespace
        kube.apply(warning)
    poll(cluster, "events")
    next_refresh(page)
    expect(headline(page)).to_contain_text("with 2 warnings")

    page.goto("/events/")
    expect(page.locator("#live")).to_have_class("live-switch ok")
    kube.apiserver.stop()
    poll(cluster, "events")
    next_refresh(page)
    expect(page.locator("#evidence")).to_contain_text("Unreachable")
    expect(page.locator("#live")).to_have_class("live-switch warn")
    expect(page.locator("figcaption")).to_contain_text("Gap in collection")
