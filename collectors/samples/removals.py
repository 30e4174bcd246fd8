"""This generates calls to removed APIs, such as those of an exporter that blocks an upgrade."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from collectors.formats.decoding import Object
from collectors.samples.fleet import PROD_EAST, PROD_WEST, Sample, stamp

FLOWS = "flowschemas.v1beta3.flowcontrol.apiserver.k8s.io"
LEVELS = "prioritylevelconfigurations.v1beta3.flowcontrol.apiserver.k8s.io"
GATE = "ack-4.18-kube-1.32-api-removals-in-4.19"
LOGGED_HOURS = 48


class Caller(NamedTuple):
    """A service account that makes `requests` calls in each of these hours before the capture."""

    api: str
    account: str
    verb: str
    requests: int
    hours_ago: range = range(LOGGED_HOURS)
    name: str = ""


EXPORTER = Caller(LEVELS, "monitoring:kube-state-metrics", "watch", 8)
ORDINARY = Caller("configmaps.v1", "shop:catalog", "list", 2)
COLLECTOR = Caller(FLOWS, "kube-system:generic-garbage-collector", "list", 1)
CALLERS = {
    PROD_EAST.name: [
        *(COLLECTOR, EXPORTER),
        Caller(FLOWS, "backup:velero", "list", 3, range(4, LOGGED_HOURS, 6)),
        Caller(FLOWS, "mesh:traffic-operator", "get", 5, name="mesh-control-plane"),
    ],
    PROD_WEST.name: [COLLECTOR, EXPORTER._replace(hours_ago=range(27, LOGGED_HOURS))],
}


def files_for(sample: Sample, now: datetime) -> dict[str, list[Object]]:
    callers = [ORDINARY, *CALLERS.get(sample.name, [])]
    records = (record for caller in callers for record in _audit(caller, now))
    files = {"audit.log": sorted(records, key=lambda record: record["stageTimestamp"])}
    if sample.is_openshift:
        apis = sorted({caller.api for caller in callers})
        files["apirequestcounts.jsonl"] = [_request_count(api, callers, now) for api in apis]
    if sample in (PROD_EAST, PROD_WEST):
        gate = {GATE: "Kubernetes 1.32 removes APIs. Check that nothing still calls them."}
        acks = {GATE: "true"} if sample is PROD_WEST else {}
        files["admin-gates.jsonl"] = [
            _config_map("openshift-config-managed", "admin-gates", gate),
            _config_map("openshift-config", "admin-acks", acks),
        ]
    return files


def _times(caller: Caller, now: datetime) -> Iterator[datetime]:
    for hours in caller.hours_ago:
        yield from (now - timedelta(hours=hours, minutes=7 * n) for n in range(caller.requests))


def _audit(caller: Caller, now: datetime) -> Iterator[Object]:
    resource, version, group = [*caller.api.split(".", 2), ""][:3]
    path = "/".join(filter(None, ["/apis" if group else "/api", group, version, resource]))
    for number, at in enumerate(_times(caller, now)):
        query = f"?resourceVersion={90_000 - number}&watch=true" * (caller.verb == "watch")
        yield {
            "kind": "Event",
            "apiVersion": "audit.k8s.io/v1",
            "auditID": f"{caller.account}-{number}",
            "stage": "ResponseComplete",
            "requestURI": f"{path}/{caller.name}" if caller.name else path + query,
            "verb": caller.verb,
            "user": {"username": f"system:serviceaccount:{caller.account}"},
            "userAgent": _agent(caller),
            "objectRef": {
                "resource": resource,
                "apiGroup": group,
                "apiVersion": version,
                "name": caller.name,
            },
            "requestReceivedTimestamp": stamp(at),
            "stageTimestamp": stamp(at),
        }


def _request_count(api: str, callers: list[Caller], now: datetime) -> Object:
    day: list[Object] = [{} for _ in range(24)]
    for hours in range(23):
        hour = (now - timedelta(hours=hours)).replace(minute=0, second=0, microsecond=0)
        users = [
            {
                "username": f"system:serviceaccount:{caller.account}",
                "userAgent": _agent(caller),
                "byVerb": [{"verb": caller.verb, "requestCount": requests}],
            }
            for caller in callers
            if caller.api == api
            and (
                requests := sum(
                    0 <= (at - hour).total_seconds() < 3600 for at in _times(caller, now)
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


def _agent(caller: Caller) -> str:
    return f"{caller.account.partition(':')[2]}/v1.4.2"


def _config_map(namespace: str, name: str, data: dict[str, str]) -> Object:
    metadata = {"namespace": namespace, "name": name}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
