from dataclasses import replace

import pytest

from collectors.clusters.trust import Doubt, Level, Trust
from collectors.formats.releases import Minor, minor_of, parse_release
from collectors.removals.apis import Api
from collectors.removals.parse.gates import Gate
from collectors.removals.readiness.activity import merge
from collectors.removals.readiness.evidence import Evidence, Waiver, WatchedSpan, Writers
from collectors.removals.readiness.verdict import assess
from collectors.removals.spans import Span
from collectors.removals.target import parse_target
from collectors.removals.usage import ANYONE, TrafficSource, Usage
from tests.removals.made import APP, CVO, FLOWS, FLOWS_2, FLOWS_3, HOUR, NOW, SCALERS

COUNTS, METRICS, AUDIT = TrafficSource


def watched(source, since, until=0, api=None):
    return WatchedSpan(source, Span(NOW - since * HOUR, NOW - until * HOUR), api)


def usage(user, hours_ago, api=FLOWS, source=None):
    source = source or (AUDIT if user else METRICS)
    times = (int((NOW - ago * HOUR).timestamp()) for ago in hours_ago)
    return [Usage(api, source, user, "", "get", at, at, 2) for at in times]


def calls(user, *hours_ago, api=FLOWS):
    return {api: merge(api, usage(user, hours_ago, api), 168)}


def cluster(version="1.25", **known):
    plain = Evidence(NOW, parse_release(version), watches=[watched(METRICS, 200)])
    if version.startswith("4"):
        openshift = Minor(*map(int, version.split(".")))
        plain = replace(plain, openshift=openshift, is_openshift=True, not_upgradeable="")
    return replace(plain, **known)


def denied(source):
    doubt = Doubt(Level.MISSING, "Denied", f"{source} is denied.", source)
    return lambda sources: Trust([doubt] if source in sources else [])


def says(evidence, verdict, text, target=None):
    result = assess(evidence, target and parse_target(target))
    reasons = " ".join(reason.text for reason in result.reasons)
    assert (result.verdict, text in reasons) == (verdict, True), reasons
    return result


def test_a_ready_cluster_says_which_sources_watched_and_for_how_long():
    watches = [watched(METRICS, 12), watched(AUDIT, 21, 10)]
    says(cluster(watches=watches), "ready", "audit log for 11 hours and /metrics for 12 hours")


def test_overlapping_sources_do_not_add_up_to_enough_time():
    says(
        cluster(watches=[watched(METRICS, 12), watched(AUDIT, 12)]),
        "unknown",
        "It takes 20 hours",
    )


@pytest.mark.parametrize(
    "known",
    [{"watches": []}, {"watches": [watched(AUDIT, 100, 25)]}, {"trust": denied("metrics")}],
    ids=["no source", "an old log", "a denied source"],
)
def test_no_fresh_source_is_unknown_even_when_no_coverage_is_asked(known):
    says(cluster(min_coverage=0 * HOUR, **known), "unknown", "Nothing is watching")


@pytest.mark.parametrize(("hours_ago", "verdict"), [(167, "blocked"), (170, "ready")])
def test_a_workload_blocks_within_the_look_back_window(hours_ago, verdict):
    says(cluster(activities=calls(APP, hours_ago)), verdict, "1.26")


def test_a_harmless_caller_is_listed_and_does_not_block():
    [finding] = says(cluster(activities=calls("system:apiserver", 0)), "ready", "").in_use
    assert (finding.requests, finding.blocking) == (2, False)


def test_the_platform_blocks_the_next_minor_and_is_the_vendors_to_fix_before():
    says(cluster("4.12", activities=calls(CVO, 0)), "blocked", "openshift-cluster-version/default")
    early = cluster("4.9", activities=calls(CVO, 0))
    says(early, "unknown", "the vendor's to fix; check again at 4.12", "4.13")
    says(replace(early, activities=calls(APP, 0)), "blocked", "goes in 4.13", "4.13")


def test_findings_lie_between_the_clusters_version_and_the_target():
    evidence = cluster("1.26", activities=calls(APP, 0) | calls(APP, 0, api=FLOWS_2))
    assert assess(evidence, parse_target("1.28")).in_use == []
    assert [finding.api for finding in assess(evidence, parse_target("1.29")).in_use] == [FLOWS_2]


@pytest.mark.parametrize("preferred", [None, {FLOWS_2}], ids=["by the table", "by discovery"])
def test_unnamed_traffic_blocks_unless_the_server_prefers_that_version(preferred):
    says(cluster(activities=calls(ANYONE, 0), preferred=preferred), "blocked", "unnamed callers")
    own = cluster(activities=calls(ANYONE, 0, api=FLOWS_2), preferred=preferred)
    says(own, "unknown", "may be its own", "1.29")


@pytest.mark.parametrize(
    ("user", "hours_ago", "watches", "quiet"),
    [
        (APP, range(26, 31), [watched(COUNTS, 40)], True),
        (APP, range(26, 30), [watched(COUNTS, 40)], False),
        (APP, range(23, 31), [watched(COUNTS, 40)], False),
        (APP, [26, 27, 28, 29, 38], [watched(COUNTS, 40)], False),
        (APP, range(26, 31), [watched(COUNTS, 40, 26), watched(COUNTS, 22)], False),
        (ANYONE, range(26, 31), [watched(METRICS, 40)], False),
    ],
    ids=["quiet", "too few hours", "under a day", "a long gap", "not watched", "unnamed"],
)
def test_a_regular_caller_that_falls_silent_under_watch_is_quiet(user, hours_ago, watches, quiet):
    evidence = cluster(activities=calls(user, *hours_ago), watches=watches)
    [caller] = says(evidence, "ready" if quiet else "blocked", "").in_use[0].callers
    assert (caller.why == "called about every hour; quiet for 26 hours") == quiet


@pytest.mark.parametrize(
    ("user", "api", "verdict"),
    [
        (APP, None, "ready"),
        (APP, FLOWS, "ready"),
        (APP, SCALERS, "blocked"),
        (CVO, None, "blocked"),
    ],
)
def test_a_waiver_covers_its_own_caller_and_api(user, api, verdict):
    waiver = Waiver(user, api, "retired with the upgrade", "kim", NOW + HOUR)
    says(cluster(activities=calls(APP, 0), waivers=[waiver]), verdict, "")


@pytest.mark.parametrize(("user", "verdict"), [(APP, "ready"), ("system:apiserver", "blocked")])
def test_a_waiver_holds_while_metrics_runs_ahead_of_the_names(user, verdict):
    counted = usage(user, [0], source=COUNTS) + usage(ANYONE, [0], source=COUNTS)
    activities = {FLOWS: merge(FLOWS, counted + usage(ANYONE, [0, 0]), 168)}
    waiver = Waiver(APP, None, "retired with the upgrade", "kim", NOW + HOUR)
    says(cluster("4.12", activities=activities, waivers=[waiver]), verdict, "")


def test_only_a_helm_manifest_blocks_among_stored_objects():
    assert says(cluster(writers={SCALERS: Writers(objects=3)}), "ready", "").in_use
    says(cluster(writers={SCALERS: Writers(releases=["shop/web"])}), "blocked", "in shop/web")
    says(
        cluster(reads_helm=True, trust=denied("helmreleases")), "unknown", "helmreleases is denied"
    )


def test_openshifts_own_gates_block_even_when_nothing_is_removed():
    says(cluster("4.9", watches=[]), "ready", "4.10 removes nothing")
    says(cluster("4.9", not_upgradeable="etcd is odd"), "blocked", "etcd is odd")
    says(cluster("4.9", not_upgradeable=None), "unknown", "ClusterVersion")
    gated = says(cluster("4.9", gates=[Gate("ack-4.9-x", "Read this.")]), "blocked", "Read this.")
    assert gated.reasons[0].command.endswith("""--patch '{"data":{"ack-4.9-x":"true"}}'""")


def test_from_4_18_request_counts_vouch_only_for_the_apis_that_they_list():
    says(cluster("4.15", watches=[watched(COUNTS, 22)]), "ready", "APIRequestCount for 22 hours")
    says(cluster("4.18", watches=[watched(COUNTS, 22)]), "unknown", "proves nothing")
    levels = FLOWS_3._replace(resource="prioritylevelconfigurations")
    listed = [watched(COUNTS, 22, api=api) for api in (FLOWS_3, levels)]
    says(cluster("4.18", watches=listed[:1]), "unknown", "proves nothing")
    says(cluster("4.18", watches=listed), "ready", "APIRequestCount")


def test_what_the_cluster_does_not_serve_needs_no_watching():
    says(cluster("1.34", watches=[], served=set()), "ready", "removes nothing")
    says(cluster("1.34", watches=[]), "unknown", "Nothing is watching")


def test_an_old_counter_is_neither_traffic_nor_an_all_clear():
    says(cluster(undated={FLOWS: NOW}, min_coverage=0 * HOUR), "unknown", "how long ago")
    says(cluster(undated={FLOWS: NOW - 21 * HOUR}), "ready", "/metrics for 21 hours")


def test_a_removal_that_only_the_server_knows_blocks():
    api = Api("widgets", "v1beta1", "example.com")
    evidence = cluster(activities=calls(APP, 0, api=api), reported={api: Minor(1, 26)})
    says(evidence, "blocked", "widgets.v1beta1.example.com goes in 1.26")


def test_a_target_beyond_the_table_or_a_cluster_with_no_version_is_unknown():
    says(cluster("1.37", served=set()), "unknown", "up to Kubernetes 1.37")
    unversioned = Evidence(NOW, None, is_snapshot=True, activities=calls(APP, 0))
    assert says(unversioned, "unknown", "--cluster-version").in_use


def test_a_target_that_is_already_reached_is_ready():
    says(cluster("4.13", not_upgradeable="no"), "ready", "already runs 4.13", "1.26")


def on_openshift(version, **known):
    return replace(
        cluster("4.22", served=set(), **known),
        version=parse_release(version),
        openshift=minor_of(version),
    )


@pytest.mark.parametrize(
    ("running", "target", "headline", "text"),
    [
        ("4.22", "5.0", "ready for 5.0", "from 4.22.17"),
        ("4.22", "4.23", "ready for 4.23", "4.23 removes nothing"),
        ("4.23", "5.0", "unknown for 5.0", "No path from 4.23"),
        ("5.0", "5.0", "ready for 5.0", "already runs 5.0"),
        ("5.0", "1.36", "ready for 5.0", "already runs 5.0"),
        ("5.0", "4.23", "already past 4.23", "downgrade"),
        ("4.9", "4.5", "already past 4.5", "already runs 4.9"),
    ],
)
def test_openshift_is_judged_by_its_own_numbers(running, target, headline, text):
    verdict = "ready" if headline.startswith("ready") else "unknown"
    assert says(on_openshift(running), verdict, text, target).headline == headline


def test_4_23_is_not_already_at_5_0():
    says(on_openshift("4.23", not_upgradeable="Not yet"), "blocked", "Not yet", "5.0")
