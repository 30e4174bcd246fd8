"""This benchmark times `lint` on a GitOps repository of 5,000 files and 20 MB."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from textwrap import indent

import yaml

from benchmarks.measure import Yardstick, by_turns, cost_of, report
from collectors.formats.decoding import Object

APPS = 500  # Each has ten files.
POLICY = "policy.open-cluster-management.io/v1"


def repository(yardstick: Yardstick, folder: Path) -> None:
    root, k = folder / "repository", yardstick()
    files = write_repository(root, APPS)
    size = sum(file.stat().st_size for file in files)
    # The same number of bytes again, as the one stream that `helm template` would print.
    document = f"---\n{_text(_deployment('web'))}"
    streams = [folder / "short.yaml", folder / "long.yaml"]
    for stream, length in zip(streams, (size // 10, size), strict=True):
        stream.write_text(document * (length // len(document)))
    command = [Path(sys.executable).with_name("watchkeeper"), "lint", "--release", "4.19"]
    cost, short, long = by_turns(*(partial(cost_of, [*command, it]) for it in (root, *streams)))
    report(f"`lint` of {len(files):,} files, {size / 10**6:.0f} MB", cost.seconds, k, "s", "1 K")
    report("The same, memory", cost.megabytes, 250, "MB")
    target = "1.25 times a tenth's"
    report("As one stream, memory", long.megabytes, 1.25 * short.megabytes, "MB", target)


def write_repository(root: Path, apps: int) -> list[Path]:
    files = []
    for number in range(apps):
        for name, text in _app(f"app-{number}"):
            files.append(file := root / f"team-{number % 20}" / f"app-{number}" / name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
    return files


def _app(name: str) -> Iterator[tuple[str, str]]:
    """Yield a base, an overlay, two policies and a chart."""
    workloads = [_deployment(f"{name}-{part}") for part in ("web", "worker", "cache")]
    yield "base/workloads.yaml", _text(*workloads)
    yield "base/kubelet.yaml", _text(_kubelet_config(name))
    yield "base/kustomization.yaml", _text({"resources": ["workloads.yaml", "kubelet.yaml"]})
    overlay = {"resources": ["../base"], "patches": [{"path": "replicas.yaml"}]}
    yield "prod/kustomization.yaml", _text(overlay)
    yield "prod/replicas.yaml", _text(workloads[0] | {"spec": {"replicas": 6}})
    templates = [
        {"complianceType": "musthave", "objectDefinition": each}
        for each in (workloads[0], workloads[1], _kubelet_config(name))
    ]
    yield "policies/plain.yaml", _text(_policy(name, {"object-templates": templates}))
    loop = f"{{{{ range $zone := list 1 2 }}}}\n{_text(templates[1:])}{{{{ end }}}}\n"
    raw = _text(_object(POLICY, "ConfigurationPolicy", name, remediationAction="enforce"))
    yield "policies/raw.yaml", f"{raw}  object-templates-raw: |\n{indent(loop, '    ')}"
    yield "chart/Chart.yaml", _text({"apiVersion": "v2", "name": name, "version": "1.0.0"})
    yield "chart/values.yaml", _text({"image": f"images.example.com/{name}", "replicas": 2})
    template = _text(workloads[0]).replace("replicas: 2", "replicas: {{ .Values.replicas }}")
    yield "chart/templates/deployment.yaml", template


def _deployment(name: str) -> Object:
    probe = {"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 10}
    container = {
        "image": f"images.example.com/shop/{name}:1.4.2",
        "env": [
            {"name": f"SETTING_NUMBER_{n}", "value": f"value-{n}-of-{name}"} for n in range(23)
        ],
        "ports": [{"name": "http", "containerPort": 8080}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "1Gi"}},
        "readinessProbe": probe,
        "livenessProbe": probe,
    }
    labels = {"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "shop"}
    containers = [{"name": each, **container} for each in ("app", "proxy")]
    template = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
    spec = {"replicas": 2, "selector": {"matchLabels": labels}, "template": template}
    return _object("apps/v1", "Deployment", name, **spec)


def _kubelet_config(name: str) -> Object:
    label = {"pools.operator.machineconfiguration.openshift.io/worker": ""}
    return _object(
        *("machineconfiguration.openshift.io/v1", "KubeletConfig", name),
        machineConfigPoolSelector={"matchLabels": label},
        kubeletConfig={"maxPods": 400, "systemReserved": {"cpu": "1", "memory": "3Gi"}},
    )


def _policy(name: str, spec: Object) -> Object:
    template = {"objectDefinition": _object(POLICY, "ConfigurationPolicy", name, **spec)}
    return _object(POLICY, "Policy", name, **{"policy-templates": [template]})


def _object(api_version: str, kind: str, name: str, **spec: object) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _text(*documents: object) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False)
