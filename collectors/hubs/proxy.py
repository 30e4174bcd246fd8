"""This source keeps a hub's clusters connected through its proxy.

It stores their tokens as they rotate. When their polls fail, it tells whose fault that is.
"""

from collectors.api.errors import Forbidden, NotInstalled
from collectors.api.polling import Collector, Poll
from collectors.api.resources import Resource
from collectors.clusters import vault
from collectors.clusters.models import Cluster
from collectors.fields import digest
from collectors.findings.validity import mark_outdated
from collectors.formats.decoding import text_at
from collectors.hubs.blame import assign_blame
from collectors.hubs.configuring import DiscoverySettings, route_through, settings_of
from collectors.hubs.models import Member
from collectors.hubs.parse import token_in
from collectors.storage.bulk import chunks, ids_in
from collectors.storage.database import Pause

ROLE = "deploy/hub/rbac-tokens.yaml"
SECRETS = Resource("", "v1", "secrets", "Secret", namespaced=True)


def collect(poll: Poll) -> None:
    settings = settings_of(poll.cluster)
    if not (settings and settings.proxy):
        raise NotInstalled("No cluster is polled through a proxy of this one.")
    _store_tokens(poll, settings, _list_tokens(poll, settings.service_account))
    assign_blame(poll)


def _list_tokens(poll: Poll, account: str) -> dict[str, str]:
    """Return the tokens by namespace. Only with this selector does a role by name allow a list."""
    secrets = poll.client.objects(SECRETS, fieldSelector=f"metadata.name={account}")
    try:
        return {text_at(it, "metadata", "namespace"): token_in(it) for it in secrets}
    except Forbidden:
        raise Forbidden(
            f"The Secrets named {account} may not be listed. {ROLE} has the role for that."
        ) from None


def _store_tokens(poll: Poll, settings: DiscoverySettings, tokens: dict[str, str]) -> None:
    """Store the tokens that are new. A cluster whose Secret is gone keeps the one that it has."""
    # With the key in the digest, tokens that were encrypted with a lost key are stored again.
    key, pause = vault.keys()[:1], Pause()
    present = Member.objects.of(poll.cluster).filter(has_left=False)
    new = [
        (pk, token, digest(key, token))
        for pk, name, stored in present.values_list("pk", "cluster__name_on_hub", "token_digest")
        if (token := tokens.get(name)) and digest(key, token) != stored
    ]
    for batch in chunks(new, 200):
        with poll.commit(changes_data=False):
            if settings_of(poll.cluster) != settings:
                break
            clusters = Cluster.objects.filter(pk__in=ids_in([it[0] for it in batch])).discovered()
            mark_outdated(clusters.filter(access=Cluster.Access.HUB).only("pk"))
            clusters.update(access=Cluster.Access.PROXY, **route_through(settings))
            for pk, token, token_digest in batch:
                clusters.filter(pk=pk).update(sealed_secrets=vault.seal({"token": token}))
                Member.objects.filter(pk=pk).update(token_digest=token_digest)
            clusters.add_sources()
            renewed = Member.objects.filter(cluster__in=clusters)
            renewed.update(is_at_fault=False, answered_at=None)
        pause.if_due()


SOURCE = Collector("hubproxy", "Hub's proxy", collect)
