"""This reads the releases that OpenShift's update service offers a cluster, and their risks."""

from typing import NamedTuple

from collectors.formats.decoding import Object, objects_at, text_at
from collectors.formats.releases import Minor, minor_of, patch_of
from collectors.objects.conditions import condition_among

NEWEST_OF_A_MINOR = 3


class Risk(NamedTuple):
    name: str
    message: str
    url: str


class Offer(NamedTuple):
    """`risks` holds only those that apply to this cluster, or that it couldn't rule out."""

    version: str
    minor: Minor
    patch: int
    is_recommended: bool
    risks: tuple[Risk, ...] = ()


def offers_in(cluster_version: Object) -> list[Offer]:
    """Return the offers, newest first. A release that is in both lists is recommended."""
    risks: dict[str, tuple[Risk, ...] | None] = {}
    for update in objects_at(cluster_version, "status", "conditionalUpdates"):
        risks[text_at(update, "release", "version")] = _risks_that_apply(update)
    for update in objects_at(cluster_version, "status", "availableUpdates"):
        risks[text_at(update, "version")] = None
    offers = [
        Offer(version, minor, patch_of(version) or 0, its is None, its or ())
        for version, its in risks.items()
        if (minor := minor_of(version))
    ]
    return sorted(offers, key=lambda offer: (offer.minor, offer.patch), reverse=True)


def newest_offers(offers: list[Offer], wanted: str | None) -> list[Offer]:
    """Keep each minor's newest few, its newest recommended one, and the one that is wanted."""
    kept: list[Offer] = []
    for offer in offers:
        same = [it for it in kept if it.minor == offer.minor]
        is_first_safe = offer.is_recommended and not any(it.is_recommended for it in same)
        if len(same) < NEWEST_OF_A_MINOR or is_first_safe or offer.version == wanted:
            kept.append(offer)
    return kept


def _risks_that_apply(update: Object) -> tuple[Risk, ...] | None:
    """Return None if it is recommended. Only the condition's text tells which risks apply."""
    recommended = condition_among(objects_at(update, "conditions"), "Recommended")
    if recommended.status == "True":
        return None
    risks = [
        Risk(*(text_at(risk, key).strip() for key in Risk._fields))
        for risk in objects_at(update, "risks")
    ]
    named = [
        risk
        for risk in risks
        if risk.name == recommended.reason or (risk.message and risk.message in recommended.message)
    ]
    return tuple(named or risks)
