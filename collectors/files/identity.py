"""This refuses files that come from another cluster than the one they are to be read into."""

from dataclasses import dataclass, field

from collectors.clusters.models import Cluster, State
from collectors.files.limits import Refused
from collectors.formats.decoding import Object, text_at

_ADVICE = "Read them into their own cluster, or under a new name."
# Each of these fields of `Cluster` identifies it. The values are what users call them.
_TITLES = {"openshift_id": "clusterID", "kube_system_uid": "kube-system namespace UID"}


class OtherCluster(Refused):
    """All the files that say which cluster they are from name another one."""


@dataclass
class Identities:
    """The identifiers that the files hold, each under the name of its field on `Cluster`."""

    found: dict[str, set[str]] = field(default_factory=dict)
    is_openshift: bool = False

    def note(self, item: Object) -> None:
        kind = item.get("kind")
        if kind == "ClusterVersion" and text_at(item, "apiVersion").startswith("config.openshift"):
            self.is_openshift = True
            self._add("openshift_id", text_at(item, "spec", "clusterID"))
        elif kind == "Namespace" and text_at(item, "metadata", "name") == "kube-system":
            self._add("kube_system_uid", text_at(item, "metadata", "uid"))

    def check_and_record(self, cluster: Cluster) -> None:
        """Raise `Refused` on a mismatch. A snapshot takes the identifiers that it lacks."""
        for name, values in self.found.items():
            (value, *others), own, title = sorted(values), getattr(cluster, name), _TITLES[name]
            if others:
                raise Refused(
                    f"These files are from more than one cluster: the {title} is {value} in some, "
                    f"and {others[0]} in others. Read each cluster's files under its own name."
                )
            if own and own != value:
                raise OtherCluster(
                    f"These files are from another cluster: their {title} is {value}, "
                    f"and that of {cluster.name} is {own}. {_ADVICE}"
                )
            if cluster.is_snapshot:
                Cluster.objects.filter(pk=cluster.pk).update(**{name: value})
        if self.is_openshift and _is_plain_kubernetes(cluster):
            raise OtherCluster(
                f"These files are from an OpenShift cluster, and {cluster} isn't one. {_ADVICE}"
            )

    def _add(self, name: str, value: str) -> None:
        if value:
            self.found.setdefault(name, set()).add(value[:100])


def _is_plain_kubernetes(cluster: Cluster) -> bool:
    """Only a poll that succeeded shows that there is no ClusterVersion."""
    was_polled = cluster.sources.filter(name="version", outcome=State.OK).exists()
    return was_polled and not cluster.openshift_version
