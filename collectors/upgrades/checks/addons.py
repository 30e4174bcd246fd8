"""These two checks find the CRD versions that a later release of an add-on takes away.

Neither blocks: an add-on is upgraded by itself, though often because the cluster is.
"""

from collections.abc import Iterator
from dataclasses import replace

from collectors.formats.decoding import objects_at, text_at, texts_at
from collectors.objects.kinds import CRD
from collectors.removals.addons import AddonRemoval, removals_of
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.obstacles import Obstacle, Result, Rule
from collectors.upgrades.route import Route

STORED = Rule(
    "stored-version",
    Result.WARN,
    "Objects may be stored as {key}, which their add-on drops",
    "Write each object again, then take the version out of the CRD's `status.storedVersions`.",
)
SERVED = Rule("addon-api", Result.WARN, "{key} is served, and its add-on removes it", "")


def find_stored(facts: Facts, route: Route) -> Iterator[Obstacle]:
    for crd in facts.items(CRD):
        stored = texts_at(crd, "status", "storedVersions")
        for row in removals_of(crd, on_openshift=facts.is_openshift):
            if row.version in stored and row.dropped_from_crd_in:
                drops = f"{row.component} {row.dropped_from_crd_in} drops {row.version}"
                message = f"{drops} from this CRD, and the API server will refuse that update."
                yield STORED.on(crd, message, key=row.api_version)


def find_served(facts: Facts, route: Route) -> Iterator[Obstacle]:
    for crd in facts.items(CRD):
        served = {
            text_at(it, "name") for it in objects_at(crd, "spec", "versions") if it.get("served")
        }
        for row in removals_of(crd, on_openshift=facts.is_openshift):
            if row.version in served:
                stops = (
                    f"{row.component} {row.removed_in} stops serving {row.kind} at {row.version}"
                )
                message = f"{stops}. Manifests and clients that use it will then fail."
                yield replace(SERVED, fix=_advice(row)).on(crd, message, key=row.api_version)


def _advice(row: AddonRemoval) -> str:
    if not row.replacement:
        return f"Stop using it before you upgrade {row.component}. Nothing replaces it."
    successor = f"{row.replacement} {row.replacement_kind}"
    return f"Move to {successor} before you upgrade {row.component}."


STORED_VERSIONS = Check(
    *("stored-versions", "Stored versions", find_stored),
    lambda facts, route: "No CRD lists a stored version that a known add-on drops.",
    needs=[CRD],
)
ADDON_APIS = Check(
    *("addon-apis", "Add-on APIs", find_served),
    lambda facts, route: "No CRD serves a version that a known add-on removes.",
    needs=[CRD],
)
