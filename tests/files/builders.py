"""Objects, dumps and archives written for these tests."""

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import yaml

# No archive holds the time of day, so the seeded tests see the same bytes on every run.
COMPRESS = {
    "": bytes,
    "gz": lambda data: gzip.compress(data, mtime=0),
    "xz": lzma.compress,
    "bz2": bz2.compress,
}


def event(name="web-1.a", last="2024-03-05T10:00:00Z", count=1, **fields):
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": name, "namespace": "shop"},
        "involvedObject": {"kind": "Pod", "name": name.partition(".")[0], "namespace": "shop"},
        "type": "Warning",
        "reason": "BackOff",
        "message": "Back-off restarting the café's container",
        "firstTimestamp": "2024-03-05T09:00:00Z",
        "lastTimestamp": last,
        "count": count,
        **fields,
    }


def cluster_version(version, cluster_id=""):
    return {
        "apiVersion": "config.openshift.io/v1",
        "kind": "ClusterVersion",
        "metadata": {"name": "version"},
        "spec": {"clusterID": cluster_id},
        "status": {"history": [{"state": "Completed", "version": version}]},
    }


def listed(*items):
    return {"apiVersion": "v1", "items": list(items), "kind": "List", "metadata": {}}


def as_json(value):
    return json.dumps(value, indent=4, ensure_ascii=False).encode() + b"\n"


def as_lines(*values):
    return b"".join(json.dumps(value).encode() + b"\n" for value in values)


def as_yaml(*values):
    return yaml.dump_all(values, Dumper=yaml.CSafeDumper, allow_unicode=True).encode()


def as_tar(files, compression=""):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return COMPRESS[compression](data.getvalue())


def as_zip(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
