"""This check warns of a release whose support has ended, or ends soon. It never blocks."""

from collections.abc import Iterator
from datetime import date, timedelta

from collectors.formats.formatting import counted
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.obstacles import Obstacle, Result, Rule, named
from collectors.upgrades.route import Release, Route
from collectors.upgrades.tables.support import (
    AS_OF,
    PRODUCTS,
    SUPPORT,
    Phase,
    Support,
    phase_given,
    phase_of,
    support_for,
)

_UPGRADE = "Upgrade to a release that is in support."
_DATED = f"The table of dates is from {AS_OF}."

ENDED = Rule("support-ended", Result.WARN, "{key} is out of standard support", _UPGRADE)
ENDING = Rule("support-ending", Result.WARN, "Standard support of {key} ends soon", _UPGRADE)
UNLISTED = Rule(
    "support-unknown",
    Result.UNKNOWN,
    "The support dates of {key} aren't known",
    "Look them up with the vendor and waive this, or upgrade Watchkeeper.",
)


def support_of(facts: Facts, release: Release) -> Support:
    return support_for(facts.product, release.number)


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    cluster, running = named("Cluster", facts.cluster.name), route.running
    table = SUPPORT[facts.product]
    if running.number is None:
        return
    name, phase = _name(facts, running), phase_of(facts.product, running.number, facts.today)
    if phase is Phase.OLDER_THAN_THE_TABLE:
        oldest = f"{min(table)}, whose support ended on {table[min(table)].standard_end}"
        yield ENDED.on(cluster, f"It is older than {oldest}. {_DATED}", key=name)
    elif phase is Phase.UNLISTED:
        yield UNLISTED.on(cluster, f"No end of its support is listed. {_DATED}", key=name)
    elif phase is not Phase.SUPPORTED:
        dates = [_dates(facts, release) for release in dict.fromkeys([running, route.destination])]
        message = " ".join([*dict.fromkeys(filter(None, dates)), _DATED])
        yield (ENDED if phase is Phase.ENDED else ENDING).on(cluster, message, key=name)
    for hop in [] if route.is_patch else route.hops:
        support = support_of(facts, hop)
        is_listed = support.released or support.standard_end
        is_older = (
            hop.number and hop.number < min(table) and bool(hop.openshift) == facts.is_openshift
        )
        if not (is_listed or is_older):
            message = f"No release date is listed for it. {_DATED}"
            yield UNLISTED.on(cluster, message, hop, _name(facts, hop))
            return


def changes_tomorrow(facts: Facts, running: Release) -> bool:
    """Say whether the warning starts tomorrow, or turns from "ends soon" to "has ended"."""
    end = support_of(facts, running).standard_end
    return phase_given(end, facts.today) is not phase_given(end, facts.today + timedelta(days=1))


def _name(facts: Facts, release: Release) -> str:
    if facts.is_openshift and not release.openshift:
        return f"the OpenShift with Kubernetes {release.number}"
    return f"{PRODUCTS[facts.product]} {release.number}"


def _dates(facts: Facts, release: Release) -> str:
    def ends(day: date) -> str:
        return f"{'ended' if day < facts.today else 'ends'} on {day}"

    support = support_of(facts, release)
    if not support.standard_end:
        return ""
    extended = (
        f", and extended support {ends(support.extended_end)}" if support.extended_end else ""
    )
    return f"Standard support of {_name(facts, release)} {ends(support.standard_end)}{extended}."


def evidence(facts: Facts, route: Route) -> str:
    dates = dict.fromkeys(_dates(facts, it) for it in (route.running, route.destination))
    age = counted(max(0, (facts.today - AS_OF).days), "day")
    return " ".join([*filter(None, dates), f"The table of dates is from {AS_OF}, {age} ago."])


CHECK = Check("support", "Support", find, evidence, needs_version=True)
