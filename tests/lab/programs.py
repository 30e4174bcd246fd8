"""The lab's programs, installed from conda-forge on first use and kept in the user's cache."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import platformdirs
import pytest

# Some of them won't run as root, and nobody else can enter root's home.
_cache = platformdirs.site_cache_dir if os.geteuid() == 0 else platformdirs.user_cache_dir
SHELF = Path(os.environ.get("WATCHKEEPER_LAB") or _cache("watchkeeper-lab"))
SAMPLES = Path(__file__).resolve().parents[3] / "shared" / "samples"


def missing(how_to_get_it):
    """Skip a test that lacks a program or a sample; in CI, which installs everything, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(how_to_get_it)


def installed(name, install):
    """Return a folder on the shelf. If it isn't there yet, one process fills it by `install`."""
    folder = SHELF / name
    SHELF.mkdir(parents=True, exist_ok=True)
    with (SHELF / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "installed").touch()
    return folder


def conda_package(package):
    """Return the folder of a package from conda-forge."""

    def install(folder):
        if not shutil.which("micromamba"):
            missing("needs micromamba on PATH: see mamba.readthedocs.io for the install")
        # Every install writes to micromamba's one cache, so they take turns.
        with (SHELF / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            create = ["micromamba", "create", "-y", "-q", "-p", folder, "-c", "conda-forge"]
            subprocess.run([*create, package], check=True)

    return installed(package.replace("=", "-"), install)


def program(package, name):
    """Return the path of a program in a conda-forge package: `program("etcd", "etcd")`."""
    return conda_package(package) / "bin" / name


def npm_package(package):
    """Return the folder of a package's own files from npm. Nothing in it is run."""

    def install(folder):
        if not shutil.which("npm"):
            missing("needs npm on PATH: apt-get install npm")
        folder.mkdir()
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True)
        subprocess.run(["tar", "xzf", *folder.glob("*.tgz")], cwd=folder, check=True)

    return installed(package.rpartition("/")[2], install) / "package"


def sample(name):
    """Return a public sample file. These belong to other projects, so they lie beside the clone."""
    if not (SAMPLES / name).exists():
        missing(f"needs the public sample ../shared/samples/{name}: see docs/development.md")
    return SAMPLES / name
