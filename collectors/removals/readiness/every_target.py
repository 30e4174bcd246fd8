"""This assesses a cluster for every target, by trying only those at which the answer can change."""

from collectors.formats.releases import Minor, kubernetes_in
from collectors.removals.readiness.coverage import at_risk
from collectors.removals.readiness.evidence import Evidence
from collectors.removals.readiness.rules import LAST_OPENSHIFT_4, OPENSHIFT_5
from collectors.removals.readiness.verdict import Readiness, assess
from collectors.removals.table import KNOWN_UNTIL
from collectors.removals.target import Target

_FURTHEST = Minor(1, 99_999)
# At these targets the answer can change for any cluster, whatever it serves.
_FOR_ALL = [Target(Minor(1, 0)), Target(None, Minor(5, 99_999)), Target(KNOWN_UNTIL.next)]
_FOR_OPENSHIFT = [
    *(Target(kubernetes_in(release), release) for release in (LAST_OPENSHIFT_4, OPENSHIFT_5)),
    Target((kubernetes_in(OPENSHIFT_5) or KNOWN_UNTIL).next),
]


def assess_every_target(evidence: Evidence) -> dict[int, Readiness]:
    """Return the answers by their target's position, in order. Each holds up to the next one."""
    apis = {*at_risk(evidence, _FURTHEST), *evidence.activities, *evidence.writers}
    releases = {evidence.removed_in(api) for api in apis if evidence.goes_by(api, _FURTHEST)}
    for running in (evidence.version, evidence.openshift and kubernetes_in(evidence.openshift)):
        releases.update([running, running.next] if running else [])
    targets = {*map(Target, filter(None, releases)), *_FOR_ALL}
    targets.update(_FOR_OPENSHIFT if evidence.is_openshift else [])
    in_order = sorted(targets, key=lambda target: target.position)
    return {target.position: assess(evidence, target) for target in in_order}
