import csv
import io
from collections import Counter
from datetime import timedelta

import time_machine
from django.utils import timezone

from collectors.clusters.models import Cluster
from collectors.samples.fleet import PROD_EAST
from tests.events.fixtures import at, event, stamp, store
from tests.policies import objects
from tests.policies.objects import BAD, GOOD, flood, updates
from tests.routes.calling import faults


def test_each_route_gives_what_its_page_shows(fleet, api, admin_client):
    folds = admin_client.get("/events/?view=patterns&range=24h").context["folds"]
    patterns = api.items("events/patterns", range="24h")
    shown = {str(it.example.digest): (it.total, it.objects, it.has_stopped) for it in folds}
    assert {
        it["pattern"]: (it["occurrences"], it["objects"], it["stopped"]) for it in patterns
    } == shown
    assert patterns == sorted(patterns, key=lambda it: (not it["problem"], -it["occurrences"]))

    chart = admin_client.get("/events/chart/?range=24h").context["timeline"].chart
    histogram = api.get("events/histogram", range="24h")
    assert [it["warning"] for it in histogram["buckets"]] == chart.series[0].counts
    assert histogram["occurrences"] == sum(it["occurrences"] for it in patterns) > 0

    text = admin_client.get("/removals/callers/?format=csv&target=1.33").getvalue().decode()
    lines = [
        (it["caller"], it["blocks"], it["requests"]) for it in csv.DictReader(io.StringIO(text))
    ]
    callers = api.items("callers", target="1.33")
    assert [
        (it["user"] or it["name"], " ".join(it["blocks"]), str(it["requests"])) for it in callers
    ] == lines
    assert len(callers) > 1
    assert api.items("callers", target="1.33", q=callers[0]["name"].upper()) == callers[:1]

    pools = api.items("pools")
    assert len(pools) == admin_client.get("/kubelet/pools/").context["total"]
    pool = next(it for it in pools if it["lost"])
    page = admin_client.get(f"/kubelet/pools/{pool['cluster']}/", {"pool": pool["name"]}).context
    settings = {it.name: it.value for it in page["settings"] + page["defaults"]}
    assert {name: it["value"] for name, it in pool["settings"].items()} == settings
    assert (pool["config"], pool["doubt"]) == (page["state"].winner.config.name, None)
    lost = pool["lost"][0]
    assert pool in api.items("pools", setting=lost["field"], value=lost["actual"])
    assert pool not in api.items("pools", setting=lost["field"], value=lost["wanted"])
    Cluster.objects.update(paused=True)
    assert {it["doubt"] for it in api.items("pools", cluster=PROD_EAST.name)} == {"Paused"}


def test_a_pattern_opens_to_its_messages_and_then_to_its_events(api, polled):
    texts = ["Probe failed after 5s", "Probe failed after 7s", "The disk is full"]
    store(polled(), *(event(f"e{n}", message=text, count=2) for n, text in enumerate(texts)))
    [group] = api.items("events/patterns")
    assert (group["reason"], group["messages"], group["occurrences"]) == ("BackOff", 2, 6)
    probes, disk = api.items("events/patterns", group=group["pattern"])
    assert (probes["occurrences"], disk["occurrences"]) == (4, 2)
    assert [it["message"] for it in api.items("events", pattern=disk["pattern"])] == texts[2:]
    assert len(api.items("events", group=disk["pattern"])) == 3
    assert "group" in faults(api.get("events/patterns", 422, group=1))


def test_a_histogram_marks_the_buckets_that_a_gap_touches(api, polled):
    store(cluster := polled(), event(first=at(1)), event("b", first=at(50), type="Normal"))
    cluster.record_gap("events", at(10), at(12), "Expired.")
    found = api.get("events/histogram", since=stamp(at(0)), until=stamp(at(60)))
    assert (found["bucket_seconds"], found["occurrences"], found["warnings"]) == (30, 2, 1)
    assert [it["start"] for it in found["buckets"] if it["normal"]] == [stamp(at(50))]
    gaps = [it["gap"] for it in found["buckets"]]
    assert gaps == [None] * 20 + ["polled: Expired."] * 4 + [None] * 96
    assert api.get("events/histogram", since="9999-12-31T23:59:59.999999")["occurrences"] == 0


def test_gaps_include_those_that_are_still_going_on(api, polled):
    east, west = polled("east"), polled("west")
    for cluster in east, west:
        cluster.record_gap("events", at(0), at(10), "Expired.")
        cluster.record_gap("policies", at(20), at(30), "Missed.")
    west.sources.filter(name="events").update(outcome="unreachable", last_success=at(40))
    gaps = [(it["cluster"], it["source"], it["end"]) for it in api.items("gaps")]
    assert gaps[2:] == [
        ("west", "events", stamp(at(10))),
        ("west", "events", None),
        ("west", "policies", stamp(at(30))),
    ]
    [ongoing] = api.items("gaps", since=stamp(at(31)))
    assert (ongoing["start"], ongoing["reason"]) == (stamp(at(40)), "Events: Unreachable")
    assert len(api.items("gaps", source="events", until=stamp(at(40)))) == 2
    assert "events" in faults(api.get("gaps", 422, source="evnts"))["source"]


def test_a_policys_history_has_the_causes_that_its_item_counts(api, hub, read):
    history = [(objects.at(-9), GOOD), *flood(30)]
    read(hub, *updates(history), *updates(history[:2], on="west"), *updates(history, name="other"))
    events = api.items("policies/history", policy="ops.settings", managed_cluster="east")
    assert [it["message"] for it in events] == [text for _, text in history]
    counted = next(it for it in api.items("policies") if it["policy"] == "ops.settings")
    assert Counter(it["cause"] for it in events) == counted["causes"]
    real = api.items(
        "policies/history", policy="ops.settings", noise=False, since=stamp(objects.T0)
    )
    assert sorted((it["managed_cluster"], it["cause"], it["state"]) for it in real) == [
        ("east", "flip", "NonCompliant"),
        ("west", "flip", "NonCompliant"),
    ]
    assert "policy" in faults(api.get("policies/history", 422))

    read(hub, objects.policy(flood(30), name="late"))
    first, second, *_ = api.items("policies/history", policy="late")
    assert (first["follows_gap"], first["unseen_since"], second["follows_gap"]) == (
        True,
        None,
        False,
    )


def test_an_episode_is_over_only_if_its_end_was_seen(api, polled, watch):
    def ongoing():
        return {it["kind"]: it["ongoing"] for it in api.items("policies/episodes")}

    flaps = [(objects.at(n), BAD if n % 2 else GOOD) for n in range(10)]
    with time_machine.travel(objects.at(40), tick=False) as clock:
        watch(cluster := polled(), *updates(flood(30)), *updates(flaps, name="flapping"))
        [item] = api.items("policies/episodes", kind="flood")
        assert (item["count"], item["diagnosis"]) == (30, "OLM keeps rewording one conflict")
        assert ongoing() == {"flood": True, "flap": True}
        clock.shift(timedelta(minutes=20))
        assert ongoing() == {"flood": None, "flap": True}
        cluster.sources.update(last_success=timezone.now())
        assert ongoing() == {"flood": False, "flap": True}
        assert api.items("policies/episodes", until=stamp(objects.at(-1))) == []
