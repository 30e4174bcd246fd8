"""The real kubelet as a judge of configurations.

It runs unprivileged and stops at a runtime socket that doesn't exist, before it listens on
anything. Flags beat the file, so they pin every address that has one.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

_NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
_PASSED = "validate service connection"


class RealKubelet:
    def __init__(self, folder):
        self.folder = folder
        self.socket = f"unix://{folder}/absent.sock"

    def run(self, *arguments):
        done = subprocess.run(
            [self.folder / "kubelet", *arguments],
            cwd=self.folder,
            env={},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=60,
            **_NOBODY,
        )
        return done.stdout + done.stderr

    def refusal(self, text):
        """Why it refuses this file, or None if the file passes its validation."""
        config = self.folder / "config.yaml"
        config.write_text(text, encoding="utf-8")
        config.chmod(0o644)
        output = self.run(
            f"--config={config}",
            f"--root-dir={self.folder}/root",
            f"--cert-dir={self.folder}/certs",
            f"--volume-plugin-dir={self.folder}/plugins",
            f"--container-runtime-endpoint={self.socket}",
            f"--image-service-endpoint={self.socket}",
            "--address=127.0.0.1",
            "--healthz-bind-address=127.0.0.1",
            "--hostname-override=lab",
        )
        if _PASSED in output:
            return None
        reasons = [line for line in output.splitlines() if "failed" in line or "panic" in line]
        assert reasons, f"the kubelet gave no verdict:\n{output}"
        return reasons[-1].partition(", path: &")[0]


@contextmanager
def real_kubelet(program):
    """A copy of it, since the user that it runs as may not reach the lab's shelf."""
    with tempfile.TemporaryDirectory(prefix="kubelet-") as name:
        shutil.copy(program, Path(name) / "kubelet")
        if _NOBODY:
            os.chown(name, _NOBODY["user"], _NOBODY["group"])
        yield RealKubelet(Path(name))
