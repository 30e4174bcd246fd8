"""This check finds aggregated APIs whose own servers don't answer."""

from collections.abc import Iterator

from collectors.formats.decoding import Object, text_at
from collectors.formats.formatting import counted
from collectors.objects.conditions import condition
from collectors.upgrades.check import Check
from collectors.upgrades.facts import Facts
from collectors.upgrades.kinds import API_SERVICE
from collectors.upgrades.obstacles import Obstacle, Result, Rule
from collectors.upgrades.route import Route

UNAVAILABLE = Rule(
    "api-service-unavailable",
    Result.WARN,
    "APIService {object} is unavailable",
    "Restore the workload behind it, or delete the APIService if its add-on is gone.",
)


def is_aggregated(api_service: Object) -> bool:
    return bool(text_at(api_service, "spec", "service", "name"))


def find(facts: Facts, route: Route) -> Iterator[Obstacle]:
    for item in filter(is_aggregated, facts.items(API_SERVICE)):
        if (available := condition(item, "Available")).status != "True":
            effect = (
                "Discovery is partial, which can stall controllers and the deletion of namespaces"
            )
            yield UNAVAILABLE.on(item, f"{effect}: {available.explanation}")


def evidence(facts: Facts, route: Route) -> str:
    count = sum(map(is_aggregated, facts.items(API_SERVICE)))
    if not count:
        return "No API is served by an add-on's own server."
    return f"It has {counted(count, 'aggregated API')}. Each is available."


CHECK = Check("api-services", "API services", find, evidence, needs=[API_SERVICE])
