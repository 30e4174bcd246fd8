import pytest

from collectors.formats.releases import kubernetes_in, minor_of, patch_of
from collectors.upgrades.route import Release, later_releases, parse_destination, route_to
from dashboard.upgrades.report import route_in_words


def running(version):
    minor = minor_of(version)
    if minor.is_kubernetes:
        return Release(minor, None, patch_of(version))
    return Release(kubernetes_in(minor), minor, patch_of(version))


@pytest.mark.parametrize(
    ("version", "target", "words"),
    [
        ("1.33.2", None, "1.33.2 → 1.34"),
        ("1.33.2", "1.36", "1.33.2 → 1.34 → 1.35 → 1.36"),
        ("1.33.2", "v1.33.5", "1.33.2 → 1.33.5"),
        ("1.33.2", "4.21.7", "1.33.2 → 1.34"),
        ("1.37.0", "1.99999", "1.37.0 → 1.38 → 1.99999"),
        ("4.16.27", "4.16.32", "4.16.27 → 4.16.32"),
        ("4.16.27", "4.18.2", "4.16.27 → 4.18.2 (EUS to EUS, through 4.17)"),
        ("4.17.1", "1.34", "4.17.1 → 4.18 → 4.20 (EUS to EUS, through 4.19) → 4.21"),
        ("4.21.1", "5.0", "4.21.1 → 4.22 → 5.0"),
        ("4.22.1", None, "4.22.1 → 4.23"),
        ("4.23.1", None, "4.23.1 → 5.1"),
        ("5.0.1", None, "5.0.1 → 5.1"),
        ("4.22.1", "5.2", "4.22.1 → 5.0 → 5.1 → 5.2"),
        ("1.37.0", "1.41", "1.37.0 → 1.38 → 1.39 → 1.40 → 1.41"),
    ],
)
def test_a_route_has_each_hop_in_the_clusters_own_numbers(version, target, words):
    assert route_in_words(route_to(target and parse_destination(target), running(version))) == words


@pytest.mark.parametrize(
    ("version", "target", "is_past"),
    [
        ("4.16.27", "4.16", False),
        ("4.16.27", "4.16.27", False),
        ("4.16.27", "1.29.99", False),
        ("5.0.1", "1.36", False),
        ("4.16.27", "4.16.9", True),
        ("4.16.27", "4.9", True),
        ("4.16.27", "1.15", True),
        ("5.0.1", "4.23", True),
        ("1.33.2", "1.32", True),
    ],
)
def test_a_release_that_is_reached_or_passed_has_no_hops(version, target, is_past):
    route = route_to(parse_destination(target), running(version))
    assert (route.hops, route.is_past) == ([], is_past)


def test_the_releases_to_choose_from_are_in_the_clusters_own_numbers():
    assert list(map(str, later_releases(running("4.21.1")))) == ["4.22", "4.23", "5.0"]
    assert list(map(str, later_releases(running("1.35.1")))) == ["1.36", "1.37"]
