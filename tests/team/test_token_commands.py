"""The commands in docs/deploy.md that make a read-only token, run as they are written."""

import os
import re
import subprocess
from pathlib import Path

from collectors.clusters.registration import register_context
from tests.lab.kubernetes import ADMIN_TOKEN
from tests.lab.programs import program

ROOT = Path(__file__).parents[2]


def test_they_give_a_kubeconfig_that_can_poll(kube, poll, db, tmp_path):
    kube.start_token_controller()
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "deploy.md").read_text(), re.DOTALL)
    (commands,) = (block for block in blocks if "rbac.yaml" in block)
    (tmp_path / "deploy").symlink_to(ROOT / "deploy")
    environment = {
        "PATH": f"{program('kubernetes-client=1.34.3', 'kubectl').parent}:{os.defpath}",
        "KUBECONFIG": kube.kubeconfig(ADMIN_TOKEN, "admin"),
        "HOME": tmp_path,
    }
    subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=environment, check=True)
    assert ADMIN_TOKEN not in (tmp_path / "fleet.kubeconfig").read_text()
    cluster, _ = register_context(str(tmp_path / "fleet.kubeconfig"), "prod-east")
    assert poll(cluster, "events").state == "ok"
