"""Fills the lab's shelf ahead of the tests: `python -m tests.lab.fetch`.

A test fetches what it needs by itself, so a package that isn't listed here only costs time.
"""

from tests.access.provider import installed_mock
from tests.lab.kubernetes import CURRENT, OLD
from tests.lab.migrated import migrated_database, migrated_dump
from tests.lab.programs import conda_package

PACKAGES = (
    "etcd",
    "jq",
    f"kubernetes-client={CURRENT}",
    "kubernetes-helm",
    f"kubernetes-server={CURRENT}",
    f"kubernetes-server={OLD}",
    "nginx",
    "postgresql",
    "redis-server",
)

if __name__ == "__main__":
    for package in PACKAGES:
        conda_package(package)
    installed_mock()
    migrated_database()
    migrated_dump()
