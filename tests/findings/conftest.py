from dataclasses import replace

import pytest
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.findings.validity import mark_outdated
from collectors.subjects import registry
from collectors.subjects.judgement import Judgement, Problem, Severity
from collectors.subjects.summary import Summary, Tone


def polled(name, **fields):
    """A plain Kubernetes cluster whose version and kubelet configs were read just now.

    Its release is in no table, so that no date gives it a finding about support.
    """
    cluster = Cluster.objects.create(name=name, kubernetes_version="v1.99.2", **fields)
    cluster.sources.update(outcome="not_installed")
    read = cluster.sources.filter(name__in=["version", "events", "kubeletconfigs"])
    read.update(outcome="ok", last_success=timezone.now())
    return cluster


def problem(name="big-pods", **fields):
    words = {"title": f"{name} is wrong", "message": "It is wrong.", "fix": "Mend it.", "url": "/"}
    fields = {"severity": Severity.ERROR, **words, **fields}
    return Problem(fields.pop("check", "max-pods"), "KubeletConfig", "", name, **fields)


class Script:
    """Stands in for a judge, so that the store is tested apart from any subject's rules."""

    def __init__(self):
        self.judgements, self.judged, self.meanwhile = {}, [], lambda cluster: None

    def report(self, cluster, *problems, **fields):
        summary = Summary(Tone.BAD, "Faulty") if problems else Summary(Tone.OK, "Fine")
        self.judgements[cluster.pk] = Judgement(summary, problems, **fields)
        mark_outdated([cluster])

    def __call__(self, clusters):
        for cluster in clusters:
            self.judged.append(cluster.name)
            self.meanwhile(cluster)
        fine = Judgement(Summary(Tone.OK, "Fine"))
        return {cluster.pk: self.judgements.get(cluster.pk, fine) for cluster in clusters}


@pytest.fixture
def judge(db, monkeypatch):
    script, real = Script(), registry.subjects["kubelet"]
    scripted = replace(real, judge=script, settings=["MAX_EVENTS"])
    monkeypatch.setitem(registry.subjects, "kubelet", scripted)
    return script


@pytest.fixture
def listed(admin_client):
    def get(**query):
        response = admin_client.get("/api/v1/findings", query)
        assert response.status_code == 200, response.text
        return response.json()["items"]

    return get
