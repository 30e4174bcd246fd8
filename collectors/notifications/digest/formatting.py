"""This formats a digest. Each section has a count, its first few lines, and a link to the rest."""

from collections.abc import Iterable, Sequence

from collectors.findings.models import Finding
from collectors.formats.formatting import counted, listed
from collectors.notifications.digest.period import Period
from collectors.notifications.findings.faults import count_faults
from collectors.notifications.findings.formatting import Item, findings_link, problems_in
from collectors.notifications.models.notice import News
from collectors.notifications.text import Draft, Level, link, moment, plain

LINES = 5


def draft_of(period: Period) -> Draft:
    rule, blocked = period.rule, period.blocked()
    scope = {"cluster": rule.clusters, "label": rule.labels}
    times = {"since": f"{period.start:%FT%TZ}", "until": f"{period.end:%FT%TZ}"}
    # With evidence missing, an empty section isn't good news.
    none = "none seen" if period.blind_spots or not period.clusters else "none"

    def section(title: str, lines: Sequence[str], address: str, count: int = 0) -> list[str]:
        if not lines:
            return [f"{title}: {none}"]
        more = [f"And {len(lines) - LINES:,} more"] * (len(lines) > LINES)
        heading = f"{title}: {count:,}" if count else title
        return [heading, *(f"- {line}" for line in [*lines[:LINES], *more]), address]

    age = "24h" if rule.kind == rule.Kind.DAILY else "7d"
    policies = period.events_by_policy().most_common(LINES)
    warnings = period.warnings_by_reason().most_common(LINES)
    still_open = count_faults(rule.chosen_findings().filter(until=None))
    paragraphs = [
        [
            f"From {moment(period.start)} to {moment(period.end)}, on "
            f"{counted(len(period.clusters), 'cluster')}. Findings open now: {still_open:,}."
        ],
        section(
            "Opened",
            _problems(period.opened),
            findings_link(rule, period.opened, age=age),
            len(period.opened),
        ),
        section(
            "Closed",
            _problems(period.closed),
            findings_link(rule, period.closed, state="closed"),
            len(period.closed),
        ),
        section(
            "Blocked upgrades",
            [f"On {cluster}: {plain(f'{it.text}. {it.detail}', 200)}" for cluster, it in blocked],
            link("/upgrades/", **scope, verdict="blocked"),
            len(blocked),
        ),
        section(
            "Support that ends soon, or has ended",
            _problems(period.ending_support(), with_message=True),
            link("/findings/", **scope, check="support"),
        ),
        section(
            "Noisiest policies",
            [f"{counted(count, 'event')}: {plain(name, 150)}" for name, count in policies],
            link("/policies/", **scope, **times, sort="-events"),
        ),
        section(
            "Noisiest warnings",
            [f"{counted(count, 'time')}: {plain(' on '.join(it), 150)}" for it, count in warnings],
            link("/events/", **scope, **times, type="Warning", view="patterns"),
        ),
        _blind_spots(period, link("/", label=rule.labels)),
    ]
    title = (
        f"{rule.kind.capitalize()} digest: {len(period.opened):,} opened, "
        f"{len(period.closed):,} closed, {counted(len(blocked), 'blocked upgrade')}"
    )
    unseen = {name for names in period.blind_spots.values() for name in names}
    title += f", {counted(len(unseen), 'cluster')} not fully seen" * bool(unseen)
    return Draft.of(title, paragraphs, Level.INFO)


def _problems(findings: Iterable[Finding], *, with_message: bool = False) -> list[str]:
    lines = []
    for problem in problems_in(Item(News.OPENED, finding) for finding in findings):
        first, places = problem.first, plain(listed(problem.clusters), 200)
        line = f"{first.severity.capitalize()}: {plain(first.title, 150)}, on {places}"
        sentence = plain(first.message.partition(". ")[0], 200)
        lines.append(f"{line}. {sentence}" if with_message else line)
    return lines


def _blind_spots(period: Period, address: str) -> list[str]:
    if not period.clusters:
        return ["Couldn't be seen: the rule matches no cluster that is polled.", address]
    if not period.blind_spots:
        return ["Couldn't be seen: nothing. Every source was read.", address]
    ranked = sorted(period.blind_spots.items(), key=lambda spot: (-len(spot[1]), spot[0]))
    lines = [f"- {reason}, on {listed(names)}" for reason, names in ranked[: 2 * LINES]]
    more = [f"- And {len(ranked) - len(lines):,} more"] * (len(ranked) > len(lines))
    return ["Couldn't be seen", *lines, *more, address]
