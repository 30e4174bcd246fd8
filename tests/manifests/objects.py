"""Small objects, and a function for each way to wrap them."""

import json

import yaml

POLICY = "policy.open-cluster-management.io/v1"
WORK = "work.open-cluster-management.io/v1"


def thing(api_version, kind, name="it", **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


OLD_JOB = thing("batch/v1beta1", "CronJob", "nightly")
NAMESPACE = thing("v1", "Namespace", "shop")


class Block(str):
    """This is written as a literal block, whose lines are the file's."""


yaml.SafeDumper.add_representer(
    Block, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", str(text), "|")
)


def block(*values):
    return Block(yaml.safe_dump_all(values, sort_keys=False))


def templates(*objects, compliance="musthave"):
    return [{"complianceType": compliance, "objectDefinition": each} for each in objects]


def configuration_policy(*objects, **options):
    spec = {"object-templates": templates(*objects, **options)}
    return thing(POLICY, "ConfigurationPolicy", spec=spec)


def raw_policy(text):
    return thing(POLICY, "ConfigurationPolicy", spec={"object-templates-raw": Block(text)})


def policy(*objects):
    spec = {"policy-templates": [{"objectDefinition": each} for each in objects]}
    return thing(POLICY, "Policy", spec=spec)


def work(*objects, **spec):
    return thing(WORK, "ManifestWork", spec={"workload": {"manifests": list(objects)}, **spec})


def template(*objects):
    return thing("template.openshift.io/v1", "Template", objects=list(objects))


def config_map(*objects, key="config"):
    return thing("v1", "ConfigMap", data={key: block(*objects)})


def profile(annotation=None, reserved="0-3", policy="best-effort"):
    spec = {"cpu": {"reserved": reserved}, "numa": {"topologyPolicy": policy}}
    spec["nodeSelector"] = {"node-role.kubernetes.io/worker": ""}
    body = thing("performance.openshift.io/v2", "PerformanceProfile", spec=spec)
    if annotation is not None:
        text = annotation if isinstance(annotation, str) else json.dumps(annotation)
        body["metadata"]["annotations"] = {"kubeletconfig.experimental": text}
    return body


def helm_release(**values):
    return thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec={"values": values})


def autoscaler(target_version):
    target = {"apiVersion": target_version, "kind": "Deployment", "name": "web"}
    return thing("autoscaling/v2", "HorizontalPodAutoscaler", spec={"scaleTargetRef": target})


def hive(kind, **spec):
    return thing("hive.openshift.io/v1", kind, spec=spec)


# These are the wrappers, by the path at which each keeps the object.
WRAPPERS = {
    "spec.policy-templates[0].objectDefinition": policy,
    "spec.object-templates[0].objectDefinition": configuration_policy,
    "spec.object-templates-raw[0].objectDefinition": lambda it: raw_policy(block(templates(it))),
    "spec.workload.manifests[0]": work,
    "spec.manifestWorkTemplate.workload.manifests[0]": lambda it: thing(
        WORK, "ManifestWorkReplicaSet", spec={"manifestWorkTemplate": work(it)["spec"]}
    ),
    "spec.agentSpec.workload.manifests[0]": lambda it: thing(
        "addon.open-cluster-management.io/v1alpha1",
        "AddOnTemplate",
        spec={"agentSpec": work(it)["spec"]},
    ),
    "spec.resources[0]": lambda it: hive("SyncSet", resources=[it]),
    "spec.resources[1]": lambda it: hive("SelectorSyncSet", resources=[{**NAMESPACE}, it]),
    "objects[0]": template,
    "spec.values.extraObjects[0]": lambda it: helm_release(extraObjects=[it]),
    "data.config": config_map,
    "data.tuning[0]": lambda it: config_map(it, NAMESPACE, key="tuning"),
}
