"""This reads which files a kustomization lists, and what it does with each."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from collectors.formats.decoding import Object, objects_at, text_at, texts_at
from collectors.manifests.fields import find
from collectors.manifests.manifest import Manifest
from collectors.manifests.reading import Reader, Unreadable
from collectors.manifests.splitting import documents_in
from collectors.manifests.wrappers.table import Applied, compliance

NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
SUFFIXES = (".yaml", ".yml", ".json")

PATCH_KEYS = "patches", "patchesJson6902", "patchesStrategicMerge"
# Each of these can add a field that a resource lacks, such as a Deployment's selector.
_FIELD_ADDING_KEYS = (
    *PATCH_KEYS,
    "components",
    "commonLabels",
    "labels",
    "replacements",
    "transformers",
)


@dataclass(eq=False)
class Kustomization:
    """Every path is absolute. A resource is a file, or the folder of another kustomization."""

    file: Path
    is_component: bool = False
    may_add_fields: bool = False
    has_inline_patches: bool = False
    resources: list[Path] = field(default_factory=list)
    patches: list[Path] = field(default_factory=list)
    in_config_maps: list[Path] = field(default_factory=list)
    # A generator puts these files, or what these folders hold or build, into a Policy.
    in_policies: dict[Path, Applied] = field(default_factory=dict)
    # These resources, as typed, aren't at hand as manifests: remote ones and charts, for example.
    unread_resources: list[str] = field(default_factory=list)


def absolute(path: Path) -> Path:
    if path.is_absolute() and ".." not in path.parts:
        return path
    return Path(os.path.abspath(path))  # noqa: PTH100 - `resolve` asks the disk about every folder


def read_kustomization(folder: Path) -> Kustomization | None:
    """Return the folder's kustomization. One that is broken lists nothing."""
    name = next((it for it in NAMES if os.path.isfile(f"{folder}/{it}")), None)  # noqa: PTH113
    if name is None:
        return None
    file = folder / name
    body = next((manifest.body for manifest in manifests_in(file)), {})
    entries = [entry for key in PATCH_KEYS for _, entry in find(body, f"{key}[]")]
    patches = [it if isinstance(it, str) else text_at(it, "path") for it in entries]
    for transformer in configs_of(folder, body, "transformers"):
        patches += [text_at(transformer.body, "path"), *texts_at(transformer.body, "paths")]
    resources = [it for key in ("resources", "bases", "components") for it in texts_at(body, key)]
    in_maps = [
        it for each in objects_at(body, "configMapGenerator") for it in texts_at(each, "files")
    ]
    charts = [f"the chart {text_at(each, 'name')}" for each in objects_at(body, "helmCharts")]
    return Kustomization(
        file,
        is_component=body.get("kind") == "Component",
        may_add_fields=any(body.get(key) for key in _FIELD_ADDING_KEYS),
        has_inline_patches=not all(map(is_path, patches[: len(entries)])),
        resources=_paths(folder, resources),
        patches=_paths(folder, patches),
        in_config_maps=_paths(folder, [each.rpartition("=")[2] for each in in_maps]),
        in_policies=dict(_in_policies(folder, body)),
        unread_resources=[*(it for it in resources if not _is_read_by_lint(folder / it)), *charts],
    )


def manifests_in(file: Path) -> Iterator[Manifest]:
    """Yield what can be read of a file. Its faults are reported when it is read to be checked."""
    if not os.path.isfile(file):  # noqa: PTH113 - pathlib raises on a long name
        return
    try:
        reader = Reader(str(file))
        for document in documents_in(file.open("rb")):
            yield from reader.manifests(document)
    except (OSError, Unreadable):
        return


def _is_read_by_lint(path: Path) -> bool:
    is_read = path.name.lower().endswith(SUFFIXES)
    return (os.path.isfile if is_read else os.path.isdir)(path)


def _in_policies(folder: Path, body: Object) -> Iterator[tuple[Path, Applied]]:
    for config in configs_of(folder, body, "generators"):
        for policy in objects_at(config.body, "policies") * (config.kind == "PolicyGenerator"):
            for entry in objects_at(policy, "manifests"):
                levels = entry, policy, config.body.get("policyDefaults")
                chosen = next(filter(None, (text_at(it, "complianceType") for it in levels)), "")
                for path in _paths(folder, [text_at(entry, "path")]):
                    yield path, compliance(chosen)


def configs_of(folder: Path, body: Object, key: str) -> list[Manifest]:
    """Return the objects in the files that are listed under `generators` or `transformers`."""
    return [each for file in _paths(folder, texts_at(body, key)) for each in manifests_in(file)]


def _paths(folder: Path, entries: list[str]) -> list[Path]:
    return [absolute(folder / entry) for entry in entries if is_path(entry)]


def is_path(entry: str) -> bool:
    """An entry may also be a URL, or the text of a patch."""
    return bool(entry) and "\n" not in entry and "://" not in entry and entry[0] not in "{["
