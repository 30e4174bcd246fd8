"""These rules check the fields that have a syntax of their own, such as CPU sets and taints."""

import posixpath
import re

from collectors.formats.labels import is_label_key, is_label_value
from collectors.kubelet.config.settings import Settings
from collectors.kubelet.rules.rule import Fault, Faults, Rule
from collectors.kubelet.syntax.formatting import as_json
from collectors.kubelet.syntax.quantities import parse_cpu_set, parse_quantity
from collectors.kubelet.syntax.suggestions import LABEL_FIX, choose_from, closest

TAINT_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
_ECDHE = (
    "AES_128_CBC_SHA AES_128_CBC_SHA256 AES_128_GCM_SHA256 AES_256_CBC_SHA AES_256_GCM_SHA384 "
    "CHACHA20_POLY1305 CHACHA20_POLY1305_SHA256 RC4_128_SHA"
)
_CIPHER_FAMILIES = {
    "TLS": "AES_128_GCM_SHA256 AES_256_GCM_SHA384 CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_ECDSA_WITH": _ECDHE,
    "TLS_ECDHE_RSA_WITH": f"{_ECDHE} 3DES_EDE_CBC_SHA",
    "TLS_RSA_WITH": "3DES_EDE_CBC_SHA AES_128_CBC_SHA AES_128_CBC_SHA256 AES_128_GCM_SHA256 "
    "AES_256_CBC_SHA AES_256_GCM_SHA384 RC4_128_SHA",
}
CIPHERS = [f"{family}_{end}" for family, ends in _CIPHER_FAMILIES.items() for end in ends.split()]

_REGISTRY = r"(?:localhost|[-a-zA-Z0-9]+(?=[.:])[-a-zA-Z0-9.]*)(?::[0-9]+)?"
_REPOSITORY = re.compile(rf"{_REGISTRY}/[a-z0-9](?:[a-z0-9._/-]*[a-z0-9])?")
_REPOSITORY_PREFIX = re.compile(r"[^*\s][^*]*/\*")


def cpu_set(settings: Settings) -> Faults:
    try:
        parse_cpu_set(settings["reservedSystemCPUs"])
    except ValueError:
        message = f"{as_json(settings['reservedSystemCPUs'])} is not a set of CPUs."
        fix = 'Write numbers and rising ranges with no spaces, such as "0-1,32-33".'
        yield Fault("reservedSystemCPUs", message, fix)


def reserved_memory_entry(settings: Settings) -> Faults:
    name, seen = "reservedMemory", set()
    for index, entry in enumerate(settings[name]):
        numa = entry.get("numaNode", 0)
        for kind, amount in entry.get("limits", {}).items():
            key = index, "limits", kind
            if kind != "memory" and not kind.startswith("hugepages-"):
                fix = "Write memory, or hugepages with their size: hugepages-1Gi."
                yield Fault(name, f"{as_json(kind)} is not a type of memory.", fix, key)
            elif parse_quantity(amount) == 0:
                yield Fault(name, "A reservation can't be zero.", "Remove the entry.", key)
            elif (numa, kind) in seen:
                message = f"NUMA node {numa} reserves {kind} twice."
                yield Fault(name, message, "Give each entry its own numaNode.", key)
            seen.add((numa, kind))


def taint(settings: Settings) -> Faults:
    name = "registerWithTaints"
    for index, entry in enumerate(settings[name]):
        key, value, effect = (entry.get(part, "") for part in ("key", "value", "effect"))
        if not is_label_key(key):
            yield Fault(name, f"{as_json(key)} can't be a taint's key.", LABEL_FIX, (index, "key"))
        if not is_label_value(value):
            yield Fault(
                name, f"{as_json(value)} can't be a taint's value.", LABEL_FIX, (index, "value")
            )
        if effect and effect not in TAINT_EFFECTS:
            fix = choose_from(effect, TAINT_EFFECTS)
            yield Fault(name, f"{as_json(effect)} is not a taint's effect.", fix, (index, "effect"))
        if "timeAdded" in entry:
            yield Fault(name, "timeAdded can't be set here.", "Remove it.", (index, "timeAdded"))


def pod_logs_dir(settings: Settings) -> Faults:
    path = settings["podLogsDir"]
    clean = "/" + posixpath.normpath(path).lstrip("/")
    if not path.isascii():
        yield Fault("podLogsDir", f"{as_json(path)} isn't all ASCII.", "Choose another path.")
    # The kubelet joins a relative path to its file's folder, and that tidies it.
    elif path.startswith("/") and path != clean:
        yield Fault("podLogsDir", f"{as_json(path)} isn't normalised.", f"Write {clean}.")


def vmodule(settings: Settings) -> Faults:
    name = "logging.vmodule"
    if settings[name] and settings["logging.format"] != "text":
        message = "vmodule works with the text format only."
        yield Fault((name, "logging.format"), message, "Remove it, or write format: text.")
    for index, entry in enumerate(settings[name]):
        if not re.fullmatch(r"[^=,]+", entry.get("filePattern", "")):
            message = "A file pattern can't be empty, or hold = or a comma."
            yield Fault(name, message, "Write one pattern to an entry.", (index, "filePattern"))
        if entry.get("verbosity", 0) >= 2**31:
            yield Fault(name, "The verbosity is too high.", "Write 0 to 10.", (index, "verbosity"))


def tracing_endpoint(settings: Settings) -> Faults:
    endpoint = settings["tracing.endpoint"]
    if "//" in endpoint and not re.match(r"(?i)(dns|unix|unix-abstract):", endpoint):
        message = f"The kubelet can't send traces to {as_json(endpoint)}."
        yield Fault(
            "tracing.endpoint", message, "Write host:port, with no http://, or unix://path."
        )


def tls_cipher(settings: Settings) -> Faults:
    for index, cipher in enumerate(settings["tlsCipherSuites"]):
        if cipher not in CIPHERS:
            meant = closest(cipher, CIPHERS)
            fix = f"Did you mean {meant}?" if meant else f"Use IANA names, such as {CIPHERS[5]}."
            yield Fault("tlsCipherSuites", f"There is no cipher {as_json(cipher)}.", fix, (index,))


def image_pattern(settings: Settings) -> Faults:
    name = "preloadedImagesVerificationAllowlist"
    for index, pattern in enumerate(settings[name]):
        if not (_REPOSITORY.fullmatch(pattern) or _REPOSITORY_PREFIX.fullmatch(pattern)):
            fix = "Write registry/name with no tag or digest, or a prefix that ends in /*."
            yield Fault(name, f"{as_json(pattern)} is not an image pattern.", fix, (index,))


RULES = (
    Rule("cpu-set", cpu_set),
    Rule("reserved-memory-entry", reserved_memory_entry),
    Rule("taint", taint),
    Rule("pod-logs-dir", pod_logs_dir),
    Rule("vmodule", vmodule),
    Rule("tracing-endpoint", tracing_endpoint),
    Rule("tls-cipher", tls_cipher),
    Rule("image-pattern", image_pattern),
)
