"""The target is the cluster that files are read into. A new name becomes a snapshot."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from django.contrib.auth.models import Group

from collectors.clusters.models import Cluster
from collectors.clusters.names import stored_name
from collectors.files.limits import Refused
from collectors.formats.releases import kubernetes_in, minor_of


@dataclass
class Target:
    name: str
    # This is the version to assume, for files that don't tell it.
    version: str = ""
    is_sample: bool = False
    labels: dict[str, str] = field(default_factory=dict)
    # If any are given, only the groups with these ids see a new snapshot.
    group_ids: Collection[int] = ()
    # `open` sets these two.
    cluster: Cluster = field(init=False)
    created: bool = field(default=False, init=False)

    def find(self) -> Cluster | None:
        return Cluster.objects.filter(name=stored_name(self.name)).first()

    def check(self) -> Cluster | None:
        """Refuse a wrong target before any file is read. Return the cluster, if it exists."""
        if not (cluster := self.find()):
            return None
        if cluster.is_sample and not self.is_sample:
            raise Refused(f"{cluster} is a sample, and goes when they do. Choose another name.")
        if self.is_sample and not cluster.is_sample:
            raise Refused(f"A cluster of your own is already named {cluster}.")
        if self.version and not cluster.is_snapshot:
            raise Refused(f"{cluster} is polled, so it tells its own version. Leave that out.")
        if self.group_ids and {*self.group_ids} != {it.pk for it in cluster.groups.all()}:
            raise Refused(f"{cluster} exists, and only an admin can change who sees it.")
        return cluster

    def open(self, captured: datetime | None) -> Cluster:
        """Find or create the cluster, and move a snapshot on to the time of a later capture.

        Call this in a transaction, so that nobody sees a new snapshot before its groups are set.
        """
        snapshot = {"access": Cluster.Access.SNAPSHOT, "is_sample": self.is_sample}
        self.cluster, self.created = Cluster.objects.get_or_create(
            name=stored_name(self.name), defaults={**snapshot, "labels": self.labels}
        )
        if self.created:
            groups = Group.objects.filter(pk__in=self.group_ids)
            if len(groups) != len(self.group_ids):
                raise Refused("A group that was to see this snapshot has been deleted.")
            self.cluster.groups.set(groups)
        self.check()
        self.lock().refresh_from_db()
        if captured and self.cluster.is_snapshot:
            self._update(captured_at=max(captured, self.cluster.captured_at or captured))
        return self.cluster

    def lock(self) -> Cluster:
        """Lock the cluster for the rest of the transaction, and make sure that it still exists."""
        self.cluster.lock()
        if not Cluster.objects.filter(pk=self.cluster.pk).exists():
            raise Refused(f"{self.name} was deleted while its files were being read.")
        return self.cluster

    def remove_if_new(self) -> None:
        """The transaction that created the cluster may have been rolled back already."""
        if self.created and (cluster := self.find()) and cluster == self.cluster:
            cluster.retire()

    def settle_version(self, captured: datetime | None) -> None:
        """A given version outranks the files' own, but not that of a later capture."""
        cluster = self.lock()
        cluster.refresh_from_db()
        if not cluster.is_snapshot:
            return
        read_at = cluster.version_read_at
        if self.version and not (captured and read_at and captured < read_at):
            self._update(**self._given_versions(), version_read_at=captured or read_at)
        shipped = _kubernetes_minor_in(cluster.openshift_version)
        if shipped and shipped != _minor_text(cluster.kubernetes_version):
            self._update(kubernetes_version=shipped)

    def _given_versions(self) -> dict[str, str]:
        openshift = self.cluster.openshift_version
        if _kubernetes_minor_in(self.version):
            more_exact = _minor_text(openshift) == self.version
            return {"openshift_version": openshift if more_exact else self.version}
        agrees = _kubernetes_minor_in(openshift) == _minor_text(self.version)
        return {
            "kubernetes_version": self.version,
            "openshift_version": openshift if agrees else "",
        }

    def _update(self, **fields: object) -> None:
        Cluster.objects.filter(pk=self.cluster.pk).update(**fields)
        vars(self.cluster).update(fields)


def _minor_text(version: str) -> str:
    return str(minor_of(version) or "")


def _kubernetes_minor_in(openshift: str) -> str:
    minor = minor_of(openshift)
    return str((minor and kubernetes_in(minor)) or "")
