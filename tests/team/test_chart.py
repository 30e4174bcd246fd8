"""The Helm chart, against a real API server. Nothing here can run its pods."""

import base64
import json
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.lab.kubernetes import ADMIN_TOKEN
from tests.lab.programs import program
from tests.policies.test_polling import crd_for

pytestmark = pytest.mark.slow

DEPLOY = Path(__file__).parents[2] / "deploy"
LEAST = {"image": "watchkeeper:0.1.0", "url": "https://watchkeeper.example.com"}
MOST = {
    **LEAST,
    "kubeconfigSecret": "fleet",
    "fleet": {"clusters": [{"name": "hub", "kubeconfig": "hub.kubeconfig", "interval": 120}]},
    "fleetSecrets": ["fleet-credentials"],
    "env": {"WATCHKEEPER_MAX_EVENTS": 20_000_000, "WATCHKEEPER_OIDC_SCOPES": "profile,groups"},
    "uploads": {"enabled": True, "storageClass": "shared"},
    "ingress": {"enabled": True, "className": "nginx", "tlsSecret": "tls"},
    "route": {"enabled": True},
    "monitoring": {"enabled": True, "labels": {"release": "prometheus"}},
    "podLabels": {"team": "platform"},
}


@pytest.fixture
def helm(tmp_path):
    def run(*arguments, values, code=0):
        (file := tmp_path / "values.json").write_text(json.dumps(values))
        command = [program("kubernetes-helm", "helm"), *arguments, DEPLOY / "chart", "-f", file]
        done = subprocess.run(command, capture_output=True, text=True, env={"HOME": tmp_path})
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


def render(helm, values):
    documents = yaml.safe_load_all(helm("template", "watchkeeper", values=values).stdout)
    return list(filter(None, documents))


def test_it_installs_and_upgrades_and_its_pods_pass_the_restricted_standard(helm, kube):
    kinds = {"Route", "ServiceMonitor", "PrometheusRule"}
    for item in render(helm, MOST):
        if item["kind"] in kinds:
            kube.apply(crd_for({**item, "metadata": {"namespace": "dashboard"}}))
    restricted = {
        "name": "dashboard",
        "labels": {"pod-security.kubernetes.io/enforce": "restricted"},
    }
    kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": restricted})
    target = ["--namespace=dashboard", f"--kubeconfig={kube.kubeconfig(ADMIN_TOKEN, 'admin')}"]
    for values in LEAST, MOST:
        helm("lint", "--strict", values=values)
        done = helm("upgrade", "--install", "--no-hooks", *target, "watchkeeper", values=values)
        assert "Warning" not in done.stderr  # such as of an unknown field
        deployments = kube.call("GET", "/apis/apps/v1/namespaces/dashboard/deployments")["items"]
        assert len(deployments) == 3
        jobs = [item for item in render(helm, values) if item["kind"] == "Job"]
        for job in jobs:  # No controller runs here, so Helm would wait for this hook for ever.
            kube.call(
                "POST", "/apis/batch/v1/namespaces/dashboard/jobs?fieldValidation=Strict", job
            )
        for owner in deployments + jobs:
            pod = {"metadata": {"name": "trial"}, "spec": owner["spec"]["template"]["spec"]}
            kube.call("POST", "/api/v1/namespaces/dashboard/pods?dryRun=All", pod)


def test_web_and_workers_share_the_fleet_the_uploads_and_the_settings(helm):
    objects = {(it["kind"], it["metadata"]["name"]): it for it in render(helm, MOST)}
    for role in "web", "worker":
        pod = objects["Deployment", f"watchkeeper-{role}"]["spec"]["template"]["spec"]
        env = {it["name"]: it.get("value") for it in pod["containers"][0]["env"]}
        volumes = {it["name"]: it for it in pod["volumes"]}
        at = {it["mountPath"]: volumes[it["name"]] for it in pod["containers"][0]["volumeMounts"]}
        assert (
            at[str(Path(env["WATCHKEEPER_KUBECONFIG"]).parent)]["secret"]["secretName"] == "fleet"
        )
        claim = at[env["WATCHKEEPER_UPLOADS"]]["persistentVolumeClaim"]["claimName"]
        assert ("PersistentVolumeClaim", claim) in objects
        assert env["WATCHKEEPER_MAX_EVENTS"] == "20000000"
    rules = yaml.safe_load((DEPLOY / "alerts.yaml").read_text())
    assert objects["PrometheusRule", "watchkeeper"]["spec"] == rules


@pytest.mark.parametrize("fleet", [MOST["fleet"], yaml.safe_dump(MOST["fleet"])])
def test_each_upgrade_applies_the_fleet_file_beside_the_files_that_workers_read(helm, fleet):
    rendered = render(helm, {**MOST, "fleet": fleet})
    objects = {(it["kind"], it["metadata"]["name"]): it for it in rendered}
    job, secret = objects["Job", "watchkeeper-apply"], objects["Secret", "watchkeeper-fleet-file"]
    assert "post-upgrade" in job["metadata"]["annotations"]["helm.sh/hook"]
    assert yaml.safe_load(base64.b64decode(secret["data"]["fleet.yaml"])) == MOST["fleet"]
    *_, file, option = job["spec"]["template"]["spec"]["containers"][0]["command"]
    assert option == "--prune"
    for owner in job, objects["Deployment", "watchkeeper-worker"]:
        pod = owner["spec"]["template"]["spec"]
        mounts = {it["mountPath"]: it["name"] for it in pod["containers"][0]["volumeMounts"]}
        (volume,) = (it for it in pod["volumes"] if it["name"] == mounts[str(Path(file).parent)])
        secrets = [source["secret"]["name"] for source in volume["projected"]["sources"]]
        assert secrets == ["watchkeeper-fleet-file", "fleet-credentials"]


@pytest.mark.parametrize("name", LEAST)
def test_a_missing_value_is_named(helm, name):
    assert f"{name} must" in helm("template", values={**LEAST, name: ""}, code=1).stderr
