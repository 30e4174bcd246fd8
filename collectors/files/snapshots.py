"""The cluster that files are read into. A new name becomes a snapshot, once there is a need."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction
from django.utils.functional import cached_property

from collectors.clusters.models import Cluster
from collectors.files.limits import Refused
from collectors.formats.releases import kubernetes_in, minor_of


@dataclass
class Target:
    name: str
    version: str = ""  # for files that don't tell it
    is_sample: bool = False
    labels: dict[str, str] = field(default_factory=dict)
    created: bool = field(default=False, init=False)

    def check(self) -> None:
        """Refuse now what would otherwise be refused after gigabytes had been read."""
        cluster = Cluster.objects.filter(name=self.name).first()
        if cluster and cluster.is_sample and not self.is_sample:
            raise Refused(f"{self.name} is a sample, and goes when they do. Choose another name.")
        if cluster and self.is_sample and not cluster.is_sample:
            raise Refused(f"A cluster of your own is already named {self.name}.")
        if cluster and self.version and not cluster.is_snapshot:
            raise Refused(f"{self.name} is polled, so it tells its own version. Leave that out.")

    @cached_property
    def cluster(self) -> Cluster:
        snapshot = {"access": Cluster.Access.SNAPSHOT, "is_sample": self.is_sample}
        cluster, self.created = Cluster.objects.get_or_create(
            name=self.name, defaults={**snapshot, "labels": self.labels}
        )
        return cluster

    def abandon(self) -> None:
        if self.created:
            self.cluster.retire()

    def hold(self) -> Cluster:
        """Lock the cluster for the rest of the transaction, and make sure that it still exists."""
        self.cluster.lock()
        if not Cluster.objects.filter(pk=self.cluster.pk).exists():
            raise Refused(f"{self.name} was deleted while its files were being read.")
        return self.cluster

    @transaction.atomic
    def move_forward(self, captured: datetime) -> None:
        """A snapshot stands at its latest capture, whatever order they were read in."""
        cluster = self.hold()
        cluster.refresh_from_db()
        if cluster.is_snapshot:
            self._update(captured_at=max(captured, cluster.captured_at or captured))

    @transaction.atomic
    def settle_version(self, captured: datetime | None) -> None:
        """A given version outranks the files' own, but not that of a later capture."""
        cluster = self.hold()
        cluster.refresh_from_db()
        if not cluster.is_snapshot:
            return
        read_at = cluster.version_read_at
        if self.version and not (captured and read_at and captured < read_at):
            self._update(**self._given_versions(), version_read_at=captured or read_at)
        if (shipped := _shipped_with(cluster.openshift_version)) and shipped != _minor_text(
            cluster.kubernetes_version
        ):
            self._update(kubernetes_version=shipped)

    @transaction.atomic
    def record_gap(self, captured: datetime, problem: str) -> None:
        """The summary is seen once, by one person. The cluster's page tells everyone else."""
        reason = {"reason": f"Some files couldn't be read, such as {problem}"}
        self.hold().gaps.get_or_create(
            source="files", start=captured, end=captured, defaults=reason
        )

    def _given_versions(self) -> dict[str, str]:
        openshift = self.cluster.openshift_version
        if _shipped_with(self.version):
            more_exact = _minor_text(openshift) == self.version
            return {"openshift_version": openshift if more_exact else self.version}
        agrees = _shipped_with(openshift) == _minor_text(self.version)
        return {
            "kubernetes_version": self.version,
            "openshift_version": openshift if agrees else "",
        }

    def _update(self, **fields: object) -> None:
        Cluster.objects.filter(pk=self.cluster.pk).update(**fields)
        vars(self.cluster).update(fields)


def _minor_text(version: str) -> str:
    return str(minor_of(version) or "")


def _shipped_with(openshift: str) -> str:
    minor = minor_of(openshift)
    return str((minor and kubernetes_in(minor)) or "")
