"""KubeletConfigurations across every field and rule, valid and not.

The values are written out here, not taken from the rules, so that the two can disagree.
"""

import copy
import random
from pathlib import Path

import yaml

from collectors.kubelet.config.fields import KUBELET
from collectors.kubelet.config.gates import GATES

SOCKET = "<socket>"
BASE = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "authentication": {"webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
}

BY_TYPE = yaml.safe_load("""
bool: [true, false]
int32: [-1001, -1000, -2, -1, 0, 1, 2, 31, 32, 80, 85, 100, 101, 1000, 1001, 65535, 65536, 5.0]
int64: [-1, 0, 1, 65536, 65537, 131072, 4294901760, 4294967296]
uint32: [0, 4, 2147483647, 2147483648]
float: [-0.1, 0, 0.5, 1, 1.01]
duration: [0s, "0", -1s, 999us, 1ms, 100ms, 0.1s, 999ms, 1s, 2.9s, 3s, 2m, 121s, 5m, 301s, 1h30m]
nanoseconds: [0, -1, 5000000000, 0s, -1s, 1s]
quantity: [0, "0", 0Ki, 1, 1Ki, " 1Mi ", 1e3, "-1", Mi]
string: ["", a, /a]
object: [{}]
"[]string": [[], [a]]
"[]int32": [[], [23]]
"[]object": [[]]
"{}string": [{}, {a: b}, {memory: 1Gi}, {memory.available: 5%}, {a: null}]
"{}[]string": [{a: [b]}]
""")
MISTYPED = yaml.safe_load("""
bool: ["true", 1, [true]]
int32: ["5", 1.5, 2147483648, true, {}]
int64: ["5", 1.5, 9223372036854775808]
uint32: [-1, 4294967296, "1"]
float: ["0.5", true]
duration: [5, 0, 1d, "5", "", 1 s, 1.s.s, 2562048h]
nanoseconds: [1.5, "5", true]
quantity: [1GB, "", 1K, 1 Gi, 1e, Ei, true]
string: [5, true, [a], {}]
object: [a, [], 5]
"[]string": [a, [5], {a: b}]
"[]int32": [a, [a]]
"[]object": [a, [a], {}]
"{}string": [a, [a], {cpu: 1}, {a: true}]
"{}bool": [{MemoryQoS: "true"}, [MemoryQoS]]
"{}[]string": [{a: b}]
""")

# Fields that name an address or a file, or depend on the host's cgroups, get only these values.
PINNED = {
    "address": ["127.0.0.1"],
    "authentication.webhook.enabled": [False],
    "authentication.x509.clientCAFile": [""],
    "authorization.mode": ["AlwaysAllow", "alwaysallow"],
    "clusterDNS": [["127.0.0.1"]],
    "containerRuntimeEndpoint": [SOCKET],
    "failCgroupV1": [False],
    "healthzBindAddress": ["127.0.0.1"],
    "imageServiceEndpoint": [SOCKET],
    "singleProcessOOMKill": [True],
    "staticPodURL": [""],
    "tlsCertFile": [""],
    "tlsPrivateKeyFile": [""],
    "tracing.endpoint": [SOCKET, f"file{SOCKET}"],
}

EDGES = yaml.safe_load(Path(__file__).with_name("edges.yaml").read_text("utf-8"))

FIELDS = [name for name in KUBELET if "[]" not in name and name not in ("apiVersion", "kind")]


def configurations(seed, socket):
    """First each edge, then each field with a wrong type, then mixtures without end."""
    chance = random.Random(seed)
    for edge in EDGES:
        yield _text(edge, socket)
    for name in FIELDS:
        yield _text({name: chance.choice(MISTYPED[KUBELET[name].type])}, socket)
    while True:
        yield _mixture(chance, socket)


def _mixture(chance, socket):
    values = {}
    for edge in chance.sample(EDGES, chance.choice([0, 0, 0, 1, 1, 2])):
        values |= edge
    for name in chance.sample(FIELDS, chance.randint(1, 6)):
        values[name] = _value(chance, name)
    if chance.random() < 0.3:
        values["featureGates"] = _gates(chance)
    if chance.random() < 0.1:
        values[chance.choice(["MaxPods", "max-pods", "logLevel", "logging.Format"])] = -1
    # Of two equal keys, only the last may count.
    repeated = [name for name in values if "." not in name and chance.random() < 0.05]
    return "".join(f"{name}: [[]]\n" for name in repeated) + _text(values, socket)


def _value(chance, name):
    type, roll = KUBELET[name].type, chance.random()
    if roll < 0.03:
        return chance.choice(MISTYPED[type])
    if name in PINNED:
        return chance.choice(PINNED[name])
    if roll < 0.08:
        return None
    if name == "featureGates":
        return _gates(chance)
    return chance.choice(BY_TYPE[type] + [edge[name] for edge in EDGES if name in edge])


def _gates(chance):
    guarding = sorted({gate for edge in EDGES for gate in edge.get("featureGates", {})})
    names = chance.sample(guarding, 2) + chance.sample(list(GATES), chance.randint(0, 1))
    return {name: chance.random() < 0.6 for name in names}


def _text(values, socket):
    config = copy.deepcopy(BASE)
    for name, value in sorted(values.items()):
        *parents, key = name.split(".")
        node = config
        for parent in parents:
            node = node.setdefault(parent, {}) if isinstance(node, dict) else None
        # An empty value for a section of the base would switch its webhooks back on.
        if isinstance(node, dict) and not (key in node and value in (None, {})):
            node[key] = copy.deepcopy(value)
    # With tracing on and no endpoint, the kubelet would dial its default collector.
    if isinstance(config.get("tracing"), dict):
        config["tracing"].setdefault("endpoint", SOCKET)
    text = yaml.safe_dump(config, allow_unicode=True)
    return text.replace(f"file{SOCKET}", socket.replace("unix", "file", 1)).replace(SOCKET, socket)
