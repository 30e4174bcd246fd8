"""This describes the kubelet's checker to `lint`, and to whatever else checks manifests."""

import csv
import json
from importlib.resources import files

from collectors.formats.decoding import Object, decode_json, dig, text_at
from collectors.kubelet.checker.clusters import MACHINES, NODE
from collectors.kubelet.checker.look_alikes import PLAIN, WRAPPED
from collectors.kubelet.checker.manifests import check_kubelets
from collectors.kubelet.checker.profiles import PROFILE
from collectors.kubelet.config.profile import ANNOTATION
from collectors.manifests.checkers import Checker
from collectors.manifests.manifest import Manifest
from collectors.manifests.templating import MASK, PLACEHOLDER, mask_json
from collectors.objects.secrets import HIDDEN, hide_static_pod_credentials


def hold(manifest: Manifest) -> Manifest | None:
    """Keep configs, pools and nodes to the end, as a config is checked against all of them."""
    body = manifest.body
    if manifest.type == NODE:
        metadata = {"name": manifest.name, "labels": dig(body, "metadata", "labels")}
        body = body | {
            "metadata": metadata,
            "status": {"capacity": dig(body, "status", "capacity")},
        }
    if manifest.type in MACHINES:
        return Manifest(body, manifest.file)
    is_config = manifest.type in (WRAPPED, PLAIN) or (manifest.group, manifest.kind) == PROFILE
    return manifest if is_config else None


def cut_down(manifest: Manifest) -> Object | None:
    body = manifest.body
    if manifest.type == WRAPPED:
        return {"spec": hide_static_pod_credentials(body.get("spec"))}
    if manifest.type == PLAIN:
        settings = {key: value for key, value in body.items() if key != "metadata"}
        return dict(hide_static_pod_credentials(settings))
    if (manifest.group, manifest.kind) != PROFILE:
        return None
    kept: Object = {"spec": {key: dig(body, "spec", key) for key in ("cpu", "numa")}}
    if text := text_at(body, *ANNOTATION):
        kept["metadata"] = {"annotations": {ANNOTATION[-1]: _without_credentials(text)}}
    return kept


def _without_credentials(annotation: str) -> str:
    try:
        settings = decode_json(mask_json(annotation).encode())
        return json.dumps(hide_static_pod_credentials(settings))
    except ValueError:
        return MASK if PLACEHOLDER.search(annotation) else HIDDEN


_help = csv.DictReader((files(__package__) / "help.csv").read_text("utf-8").splitlines())
CHECKER = Checker(
    check=check_kubelets,
    rules={row["rule"]: row["help"] for row in _help},
    cut_down=cut_down,
    hold=hold,
)
