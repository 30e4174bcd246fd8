"""Evidence written for the tests."""

import base64
import gzip
import json
from datetime import UTC, datetime, timedelta
from itertools import count

from collectors.removals.apis import Api

NOW = datetime(2024, 3, 10, 14, 30, tzinfo=UTC)
HOUR = timedelta(hours=1)
FLOWS = Api("flowschemas", "v1beta1", "flowcontrol.apiserver.k8s.io")
FLOWS_2 = FLOWS._replace(version="v1beta2")
FLOWS_3 = FLOWS._replace(version="v1beta3")
SCALERS = Api("horizontalpodautoscalers", "v2beta2", "autoscaling")
CRONJOBS = Api("cronjobs", "v1beta1", "batch")
PODS = Api("pods", "v1")
APP = "system:serviceaccount:shop:scaler"
CVO = "system:serviceaccount:openshift-cluster-version:default"
_ids = count()


def stamp(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def slot(users, unnamed=0, node="10.0.0.1", agent="app/v1"):
    by_user = [
        {
            "username": user,
            "userAgent": agent,
            "requestCount": requests,
            "byVerb": [{"verb": "get", "requestCount": requests}],
        }
        for user, requests in users.items()
    ]
    total = sum(users.values()) + unnamed
    by_node = [{"nodeName": node, "requestCount": total, "byUser": by_user}]
    return {"requestCount": total, "byNode": by_node}


def request_count(api, slots, now=NOW, removed_in=None, age=timedelta(days=90)):
    """As the server leaves it at `now`. `slots` is keyed by hours ago."""
    day = [slot({}) for _ in range(24)]
    for ago, content in slots.items():
        day[(now.hour - ago) % 24] = content
    day[(now.hour + 1) % 24] = {"requestCount": 0}
    status = {
        "currentHour": day[now.hour],
        "last24h": day,
        "requestCount": sum(int(hour["requestCount"]) for hour in day),
    }
    return {
        "apiVersion": "apiserver.openshift.io/v1",
        "kind": "APIRequestCount",
        "metadata": {"name": str(api), "creationTimestamp": stamp(now - age)},
        "spec": {"numberOfUsersToReport": 10},
        "status": status | ({"removedInRelease": removed_in} if removed_in else {}),
    }


def audit_event(api=FLOWS, user=APP, at=NOW, verb="get", name="", query="", **fields):
    prefix = "/apis" if api.group else "/api"
    path = "/".join(filter(None, [prefix, api.api_version, api.resource, name]))
    target = {"resource": api.resource, "apiGroup": api.group, "apiVersion": api.version}
    return {
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "level": "Metadata",
        "auditID": f"00000000-0000-0000-0000-{next(_ids):012}",
        "stage": "ResponseComplete",
        "requestURI": path + query,
        "verb": verb,
        "user": {"username": user},
        "userAgent": "app/v1 (linux/amd64)",
        "objectRef": target | ({"name": name} if name else {}),
        "requestReceivedTimestamp": stamp(at),
        "stageTimestamp": stamp(at),
    } | fields


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def metrics_page(started, counters=(), deprecated=(), watches=(), client=None):
    def labels(api, **more):
        pairs = api._asdict() | more
        return ",".join(f'{key}="{value}"' for key, value in sorted(pairs.items()))

    more = {"system_client": client} if client else {}
    page = [
        "# TYPE apiserver_request_total counter",
        f"apiserver_request_total{{{labels(PODS, verb='LIST')}}} 900",
        *(
            f"apiserver_request_total{{{labels(api, verb='GET', **more)}}} {total}"
            for api, total in dict(counters).items()
        ),
        *(
            f"apiserver_requested_deprecated_apis{{{labels(api, removed_release=release)}}} 1"
            for api, release in dict(deprecated).items()
        ),
        *(
            f"apiserver_longrunning_requests{{{labels(api, verb='WATCH')}}} {total}"
            for api, total in dict(watches).items()
        ),
        f"process_start_time_seconds {started.timestamp():.11e}",
    ]
    return "\n".join([*page, ""]).encode()


def helm_secret(name, manifest, version=1, status="deployed", hooks=(), namespace="shop"):
    release = {
        "name": name,
        "manifest": manifest,
        "hooks": [{"manifest": hook} for hook in hooks],
        "config": {"password": "hunter2"},
        "info": {"last_deployed": "2024-01-02T03:04:05.678901234+01:00"},
    }
    packed = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(release).encode())))
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "helm.sh/release.v1",
        "metadata": {
            "name": f"sh.helm.release.v1.{name}.v{version}",
            "namespace": namespace,
            "labels": {"owner": "helm", "name": name, "status": status, "version": str(version)},
        },
        "data": {"release": packed.decode()},
    }


def cluster_version(version, *conditions):
    status = {
        "desired": {"version": version, "image": "release"},
        "history": [
            {
                "state": "Completed",
                "version": version,
                "image": "release",
                "startedTime": stamp(NOW),
                "completionTime": stamp(NOW),
                "verified": True,
            }
        ],
        "conditions": [{"lastTransitionTime": stamp(NOW), **each} for each in conditions],
        "availableUpdates": [],
        "observedGeneration": 1,
        "versionHash": "x",
    }
    return {
        "apiVersion": "config.openshift.io/v1",
        "kind": "ClusterVersion",
        "metadata": {"name": "version"},
        "spec": {"clusterID": "11111111-2222-4333-8444-555555555555"},
        "status": status,
    }
