import pytest

from collectors.removals.apis import Api
from collectors.removals.parse.metrics import increases, parse_metrics
from tests.removals.made import FLOWS, NOW, SCALERS, metrics_page

WIDGETS = Api("widgets", "v1", "example.com")


def new_requests(page, before):
    return {row.api: row.requests for row in increases(parse_metrics(page), before, 0, 60)}


def test_a_tabled_api_counts_without_the_gauge_and_any_other_with_it():
    page = metrics_page(NOW, {FLOWS: 3, WIDGETS: "1.2e+06"}, deprecated={WIDGETS: ""})
    assert new_requests(page, {}) == {FLOWS: 3, WIDGETS: 1_200_000}
    assert parse_metrics(page).deprecated == {WIDGETS: None}
    assert parse_metrics(page).started == NOW.timestamp()


@pytest.mark.parametrize(("before", "expected"), [(5, {}), (2, {FLOWS: 3}), (9, {FLOWS: 5})])
def test_only_an_increase_or_a_reset_is_traffic(before, expected):
    page = metrics_page(NOW, {FLOWS: 5}, deprecated={FLOWS: "1.26"})
    assert new_requests(page, {f"{FLOWS} get": before}) == expected


def test_the_gauge_alone_is_one_request():
    assert new_requests(metrics_page(NOW, deprecated={FLOWS: "1.26"}), {}) == {FLOWS: 1}


@pytest.mark.parametrize("name", [b"longrunning_requests", b"longrunning_gauge"])
def test_an_open_watch_shows_though_no_counter_has_it(name):
    page = metrics_page(NOW, watches={SCALERS: 2}).replace(b"longrunning_requests", name)
    assert parse_metrics(page).open_watches == {SCALERS: 2}


@pytest.mark.parametrize(
    ("client", "left"), [("kube-apiserver", {}), ("kube-scheduler", {FLOWS: 4})]
)
def test_openshift_labels_its_harmless_clients(client, left):
    page = metrics_page(NOW, {FLOWS: 4}, deprecated={FLOWS: "1.26"}, client=client)
    assert new_requests(page, {}) == left


@pytest.mark.parametrize("page", [b"", b"<html>Sign in</html>", metrics_page(NOW)[:-8]])
def test_a_page_that_is_cut_short_or_is_not_metrics_proves_no_silence(page):
    assert parse_metrics(metrics_page(NOW)).is_whole
    assert not parse_metrics(page).is_whole
