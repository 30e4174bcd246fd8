"""A rule's destination is a secret. It is stored encrypted, and only its service is shown."""

from collectors.clusters import vault
from collectors.notifications.delivery.services import service_of
from collectors.notifications.models import Rule


def set_destination(rule: Rule, url: str) -> None:
    """Check and encrypt the URL. A ValueError says what is wrong with it, and never quotes it."""
    rule.service = service_of(url)
    try:
        rule.sealed_destination = vault.seal({"url": url})
    except vault.VaultError as error:
        raise ValueError(str(error)) from None


def destination_of(rule: Rule) -> str:
    return vault.unseal(rule.sealed_destination)["url"]
