"""Each kind of doubt, against each subject, wherever that subject's answer is given."""

import io
import re

import pytest
from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from collectors.clusters.trust import trust_in
from collectors.subjects.registry import subjects
from tests.findings import trust_cases as cases
from tests.findings.conftest import polled
from tests.findings.trust_cases import DOUBTS, HARMLESS, MAIN_SOURCE, NAME, ON_LIVE

# The removals subject has no column, as the checklist includes its verdict.
COLUMNS = {"health": 0, "events": 1, "upgrades": 2, "removals": 2, "policies": 3, "kubelet": 4}


def text_of(response):
    assert response.status_code == 200
    return b"".join(response).decode()


def command(name="readiness"):
    out, code = io.StringIO(), 0
    try:
        call_command(name, stdout=out)
    except SystemExit as exit:
        code = exit.code
    return code, out.getvalue()


def good_news(client, subject, is_live):
    """Say, for each place that gives the subject's answer, whether it gives good news."""

    def page(url):
        return text_of(client.get(url))

    def api(route, key):
        return [item[key] for item in client.get(f"/api/v1/{route}").json()["items"]]

    def headline(url):
        return re.sub("<.*?>", "", re.search("<h1.*?</h1>", page(url), re.S)[0])

    def metric(sample, place="metrics"):
        return {place: f"watchkeeper_{sample}\n" in page("/metrics")} if is_live else {}

    (row,) = client.get("/").context["rows"]
    card = client.get(f"/clusters/{NAME}/").context["row"].cells[COLUMNS[subject]][1]
    places = {
        "fleet": str(row.cells[COLUMNS[subject]][1].tone) == "ok",
        "cluster": str(card.tone) == "ok",
    }
    if subject == "events" and is_live:
        places["page"] = "Data may be missing" not in page("/events/?type=Warning")
    elif subject == "health":
        places |= metric(f'health_findings{{cluster="{NAME}",severity="error"}} 0.0')
    elif subject == "upgrades":
        places["page"] = "Ready for 4.13" in page("/upgrades/")
        places["detail"] = "Ready for 4.13" in headline(f"/upgrades/clusters/{NAME}/")
        places["api"] = api("preflight", "verdict") == ["ready"]
        places["command"] = command("preflight")[0] == 0
        report = page(f"/upgrades/clusters/{NAME}/?format=md")
        places["report"] = report.splitlines()[0].endswith("ready for 4.13")
        places |= metric(f'preflight{{cluster="{NAME}",verdict="ready"}} 1.0')
        places |= metric(f'preflight_findings{{cluster="{NAME}",result="block"}} 0.0', "count")
    elif subject == "removals":
        places["page"] = "Ready for 4.13" in page("/removals/")
        places["detail"] = "ready for 4.13" in headline(f"/removals/clusters/{NAME}/").lower()
        places["api"] = api("readiness", "verdict") == ["ready"]
        places["command"] = command()[0] == 0
        report = page(f"/removals/clusters/{NAME}/?format=md")
        places["report"] = report.splitlines()[0].endswith("to 4.13: ready")
        places |= metric(f'readiness{{cluster="{NAME}",verdict="ready"}} 1.0')
    elif subject == "policies":
        places["page"] = bool(re.search(r'class="state ok"[^>]*>\s*Compliant', page("/policies/")))
        places["api"] = api("policies", "state") == ["Compliant"]
        places["csv"] = '"Compliant"' in page("/policies/?format=csv")
        places |= metric(f'policy_episodes{{cluster="{NAME}",kind="flood"}} 0.0')
    elif subject == "kubelet":
        places["page"] = headline("/kubelet/").split()[:3] == ["No", "findings", "in"]
        places |= metric(f'kubelet_findings{{cluster="{NAME}",severity="error"}} 0.0')
    return places


def prepared(folder, doubt, is_well):
    cluster = cases.snapshot(folder, is_well)
    if doubt in ON_LIVE:
        cases.make_live(cluster)
    return cluster


@pytest.mark.parametrize("doubt", ["paused", "damaged file"], ids=["live", "snapshot"])
def test_complete_evidence_gives_good_news_everywhere(admin_client, tmp_path, doubt):
    prepared(tmp_path, doubt, is_well=True)
    for subject in MAIN_SOURCE:
        places = good_news(admin_client, subject, doubt in ON_LIVE)
        assert all(places.values()), (subject, places)
    findings = admin_client.get("/api/v1/findings").json()["items"]
    assert [finding["check"] for finding in findings] == ["support"]


@pytest.mark.parametrize("doubt", DOUBTS)
def test_a_doubt_leaves_good_news_nowhere(admin_client, tmp_path, doubt):
    """A doubt about one source is undone after each subject. Any other is cast only once."""
    cluster, (cast, _) = prepared(tmp_path, doubt, is_well=True), DOUBTS[doubt]
    if doubt not in cases.ON_ONE_SOURCE:
        cast(cluster, None, tmp_path)
    for subject in MAIN_SOURCE:
        with transaction.atomic():
            if doubt in cases.ON_ONE_SOURCE:
                cast(cluster, subject, tmp_path)
            assert_doubt_is_told(admin_client, doubt, subject)
            transaction.set_rollback(doubt in cases.ON_ONE_SOURCE)


def assert_doubt_is_told(admin_client, doubt, subject):
    _, words = DOUBTS[doubt]
    places = good_news(admin_client, subject, doubt in ON_LIVE)
    expected = dict.fromkeys(places, (doubt, subject) in HARMLESS)
    if (doubt, subject) == ("some namespaces", "policies"):
        # A policy in a namespace that is read is known well. Only the cluster's answer is not.
        expected |= dict.fromkeys(["page", "api", "csv"], True)
    if (doubt, subject) == ("some namespaces", "removals"):
        expected |= dict.fromkeys(["fleet", "cluster"], False)  # Their budgets are in doubt.
    assert places == expected, subject
    if (doubt, subject) not in HARMLESS:
        page = "timeline" if subject == "health" else subject
        assert words in text_of(admin_client.get(f"/{page}/?cluster={NAME}"))
        if name := {"removals": "readiness", "upgrades": "preflight"}.get(subject):
            assert words in command(name)[1]
            assert words in text_of(admin_client.get(f"/{subject}/clusters/{NAME}/?format=md"))


@pytest.mark.parametrize("doubt", DOUBTS)
def test_bad_news_stands_on_any_evidence(admin_client, tmp_path, listed, doubt):
    cluster = prepared(tmp_path, doubt, is_well=False)
    before = {item["subject"]: item["id"] for item in listed() if item["check"] != "support"}
    assert set(before) == {"health", "upgrades", "removals", "policies", "kubelet"}
    for subject in MAIN_SOURCE if doubt in cases.ON_ONE_SOURCE else [None]:
        DOUBTS[doubt][0](cluster, subject, tmp_path)
    (row,) = admin_client.get("/").context["rows"]
    assert [str(summary.tone) for _, summary in row.cells] == ["warn", "warn", "bad", "warn", "bad"]
    assert command()[0] == command("preflight")[0] == 3
    items = [
        item for item in listed() if item["subject"] != "sources" and item["check"] != "support"
    ]
    assert {item["subject"]: item["id"] for item in items} == before
    assert {item["confirmed"] for item in items} == {doubt == "some namespaces"}


def test_an_outage_is_told_of_a_source_that_the_cluster_has(db):
    cluster = polled("east")
    cluster.sources.filter(name="policies").update(last_success=timezone.now())
    cluster.sources.update(outcome="unreachable", error="No route.")
    trust = trust_in(cluster, subjects["policies"].sources)
    assert [doubt.brief for doubt in trust.doubts] == ["OCM policies: Unreachable"]
