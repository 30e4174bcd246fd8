"""An exporter that blocks two upgrades, and has been quiet for a day where it was updated."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from collectors.formats.decoding import Object
from collectors.samples.fleet import HUB, PROD_EAST, PROD_WEST, STAGING, Sample, stamp

FLOWS = "flowschemas.v1beta1.flowcontrol.apiserver.k8s.io"
SCALERS = "horizontalpodautoscalers.v2beta2.autoscaling"
GATE = "ack-4.12-kube-1.26-api-removals-in-4.13"
LOGGED_HOURS = 48


class Habit(NamedTuple):
    """A service account's requests in each of some hours, counted back from the capture."""

    api: str
    account: str
    verb: str
    requests: int
    hours_ago: range = range(LOGGED_HOURS)
    name: str = ""


EXPORTER = Habit(SCALERS, "monitoring:kube-state-metrics", "watch", 8)
EVERYWHERE = [
    Habit("configmaps.v1", "shop:catalog", "list", 2),
    Habit(FLOWS, "kube-system:generic-garbage-collector", "list", 1),
]
HABITS = {
    PROD_EAST.name: [
        EXPORTER,
        Habit(FLOWS, "backup:velero", "list", 3, range(4, LOGGED_HOURS, 6)),
        Habit(FLOWS, "mesh:traffic-operator", "get", 5, name="mesh-control-plane"),
        Habit("csistoragecapacities.v1beta1.storage.k8s.io", "storage:provisioner", "watch", 2),
    ],
    PROD_WEST.name: [EXPORTER._replace(hours_ago=range(27, LOGGED_HOURS))],
    STAGING.name: [EXPORTER],
    HUB.name: [
        Habit(FLOWS.replace("beta1", "beta2"), "openshift-cluster-version:default", "get", 6)
    ],
}


def story(sample: Sample, now: datetime) -> dict[str, list[Object]]:
    habits = [*EVERYWHERE[: 1 if sample is HUB else None], *HABITS[sample.name]]
    records = (record for habit in habits for record in _audit(habit, now))
    files = {"audit.log": sorted(records, key=lambda record: record["stageTimestamp"])}
    if sample.is_openshift:
        apis = sorted({habit.api for habit in habits})
        files["apirequestcounts.jsonl"] = [_request_count(api, habits, now) for api in apis]
    if sample in (PROD_EAST, PROD_WEST):
        gate = {GATE: "Kubernetes 1.26 removes APIs. Check that nothing still calls them."}
        acks = {GATE: "true"} if sample is PROD_WEST else {}
        files["admin-gates.jsonl"] = [
            _config_map("openshift-config-managed", "admin-gates", gate),
            _config_map("openshift-config", "admin-acks", acks),
        ]
    return files


def _times(habit: Habit, now: datetime) -> Iterator[datetime]:
    for hours in habit.hours_ago:
        yield from (now - timedelta(hours=hours, minutes=7 * n) for n in range(habit.requests))


def _audit(habit: Habit, now: datetime) -> Iterator[Object]:
    resource, version, group = [*habit.api.split(".", 2), ""][:3]
    path = "/".join(filter(None, ["/apis" if group else "/api", group, version, resource]))
    for number, at in enumerate(_times(habit, now)):
        query = f"?resourceVersion={90_000 - number}&watch=true" * (habit.verb == "watch")
        yield {
            "kind": "Event",
            "apiVersion": "audit.k8s.io/v1",
            "auditID": f"{habit.account}-{number}",
            "stage": "ResponseComplete",
            "requestURI": f"{path}/{habit.name}" if habit.name else path + query,
            "verb": habit.verb,
            "user": {"username": f"system:serviceaccount:{habit.account}"},
            "userAgent": _agent(habit),
            "objectRef": {
                "resource": resource,
                "apiGroup": group,
                "apiVersion": version,
                "name": habit.name,
            },
            "requestReceivedTimestamp": stamp(at),
            "stageTimestamp": stamp(at),
        }


def _request_count(api: str, habits: list[Habit], now: datetime) -> Object:
    day: list[Object] = [{} for _ in range(24)]
    for hours in range(23):
        hour = (now - timedelta(hours=hours)).replace(minute=0, second=0, microsecond=0)
        users = [
            {
                "username": f"system:serviceaccount:{habit.account}",
                "userAgent": _agent(habit),
                "byVerb": [{"verb": habit.verb, "requestCount": requests}],
            }
            for habit in habits
            if habit.api == api
            and (
                requests := sum(
                    0 <= (at - hour).total_seconds() < 3600 for at in _times(habit, now)
                )
            )
        ]
        day[hour.hour] = {"byNode": [{"nodeName": "10.0.0.4", "byUser": users}]}
    return {
        "apiVersion": "apiserver.openshift.io/v1",
        "kind": "APIRequestCount",
        "metadata": {"name": api, "creationTimestamp": stamp(now - timedelta(days=90))},
        "status": {"currentHour": day[now.hour], "last24h": day},
    }


def _agent(habit: Habit) -> str:
    return (
        f"{habit.account.partition(':')[2].replace('default', 'cluster-version-operator')}/v1.4.2"
    )


def _config_map(namespace: str, name: str, data: dict[str, str]) -> Object:
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
