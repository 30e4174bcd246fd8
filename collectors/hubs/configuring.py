"""This module checks and stores a hub's discovery settings, for the admin and the fleet file."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import F, Value
from django.db.models.functions import Concat

from collectors.clusters.models import Cluster, Source, Visit
from collectors.clusters.typed_values import address_from
from collectors.findings.validity import mark_outdated
from collectors.formats.labels import is_dns_name, is_label_key, is_label_value
from collectors.hubs import members
from collectors.hubs.models import Discovery, Member, MemberQuerySet

DEFAULT_ACCOUNT = "watchkeeper"
# A cluster's name of up to 253 characters follows this in a URL of up to 500.
MAX_PROXY_LENGTH = 240
_REQUIREMENT = re.compile(
    r"!?\s*(?P<bare>[^\s=!(),]+)"
    r"|(?P<key>[^\s=!(),]+)(?:\s*(?:==?|!=)(?P<value>[^(),]*)|\s+(?:in|notin)\s*\((?P<set>[^()]*)\))"
)


class DiscoverySettings(NamedTuple):
    selector: str = ""
    proxy: str = ""
    ca_certificate: str = ""
    ca_file: str = ""
    service_account: str = ""


def settings_of(hub: Cluster) -> DiscoverySettings | None:
    """Return the settings as they are stored now, or None if discovery is off."""
    row = Discovery.objects.filter(hub=hub.pk).values_list(*DiscoverySettings._fields).first()
    return DiscoverySettings(*row) if row else None


@transaction.atomic
def configure(hub: Cluster, settings: DiscoverySettings | None) -> None:
    """Store the settings, or switch discovery off, which pauses the clusters that it made.

    A token goes only to the proxy that was set when it was read. After a change of the proxy, the
    tokens are dropped, and the hub's credentials must be good enough to read them again.
    """
    hub.lock()
    own, before = Member.objects.of(hub), settings_of(hub) or DiscoverySettings()
    if settings:
        Discovery.objects.update_or_create(hub=hub, defaults=settings._asdict())
    else:
        Discovery.objects.filter(hub=hub).delete()
        members.leave(list(own.filter(has_left=False).values_list("pk", flat=True)))
        Cluster.objects.filter(hub=hub).update(available=None)
        Cluster.objects.filter(pk=hub.pk, hub=None).update(available=None)
    after = settings or DiscoverySettings()
    if before._replace(selector="") != after._replace(selector=""):
        _drop_tokens(own, after)
    hub.poll_soon()


def _drop_tokens(own: MemberQuerySet, settings: DiscoverySettings) -> None:
    """While there is a proxy, the clusters keep their cursors and only wait for their tokens."""
    own.update(token_digest=None, answered_at=None, is_at_fault=False)
    proxied = Cluster.objects.filter(access=Cluster.Access.PROXY, member__in=own)
    mark_outdated(proxied.only("pk"))
    if settings.proxy:
        proxied.update(sealed_secrets="", **route_through(settings))
    else:
        Visit.objects.filter(cluster__in=proxied).delete()
        Source.objects.filter(cluster__in=proxied).delete()
        forgotten = dict.fromkeys(("url", "ca_certificate", "ca_file", "sealed_secrets"), "")
        proxied.update(access=Cluster.Access.HUB, **forgotten)


def route_through(settings: DiscoverySettings) -> dict[str, object]:
    """Return the columns that say where a cluster's token is sent, for an UPDATE.

    Of what a ManagedCluster says, only its name is used, which the hub keeps to a DNS name.
    """
    return {
        "url": Concat(Value(f"{settings.proxy}/"), F("name_on_hub")),
        "ca_certificate": settings.ca_certificate,
        "ca_file": settings.ca_file,
    }


def selector_from(text: str) -> str:
    """Return a label selector as kubectl takes it, and raise `ValueError` for anything else."""
    for part in re.split(r",(?![^(]*\))", text) if text else []:
        if match := _REQUIREMENT.fullmatch(part.strip()):
            values = (match["value"] or match["set"] or "").split(",")
            key = match["bare"] or match["key"]
            if is_label_key(key) and all(is_label_value(value.strip()) for value in values):
                continue
        raise ValueError(
            f"“{part.strip()}” isn't a label selector like env=prod or region in (eu, us)."
        )
    return text


def proxy_from(text: str) -> str:
    """Tokens go to this address, so it must use TLS unless it is on this machine."""
    url = address_from(text, ("https", "http"))
    if len(url) > MAX_PROXY_LENGTH:
        raise ValueError(f"A proxy's URL has up to {MAX_PROXY_LENGTH} characters.")
    return address_from(url, ("https", "http") if _is_local(url) else ("https",))


def account_from(text: str) -> str:
    if not is_dns_name(text := text or DEFAULT_ACCOUNT):
        raise ValueError(f"“{text}” isn't a ManagedServiceAccount's name.")
    return text


def _is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
