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


def program(package, name):
    """The path of a program in a conda-forge package: `program("etcd", "etcd")`."""
    prefix = SHELF / package.replace("=", "-")
    SHELF.mkdir(parents=True, exist_ok=True)
    with (SHELF / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "installed").exists():
            if not shutil.which("micromamba"):
                missing("needs micromamba on PATH: see mamba.readthedocs.io for the install")
            shutil.rmtree(prefix, ignore_errors=True)
            subprocess.run(
                ["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", package],
                check=True,
            )
            (prefix / "installed").touch()
    return prefix / "bin" / name


def sample(name):
    """A public sample file. These belong to other projects, so they live beside the clone."""
    if not SAMPLES.is_dir():
        missing("needs the public samples in ../shared/samples: see docs/development.md")
    return SAMPLES / name
