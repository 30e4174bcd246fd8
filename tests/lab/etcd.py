"""Reads and changes a lab cluster's etcd directly, behind the API server's back."""

from base64 import b64decode, b64encode

from tests.lab import http

# The API server keeps these keys up to date by itself.
SERVERS_OWN = ("/registry/leases/kube-system/apiserver-", "/registry/apiregistration.k8s.io/")
MAX_CHANGES = 128  # etcd takes this many in one transaction


class Store:
    def __init__(self, url):
        self.url = url

    def objects(self):
        """Return the value of every object's key, in base64."""
        found = self._call("range", key=_encode("/registry/"), range_end=_encode("/registry0"))
        values = {b64decode(item["key"]).decode(): item["value"] for item in found["kvs"]}
        return {key: value for key, value in values.items() if not key.startswith(SERVERS_OWN)}

    def revert_to(self, wanted):
        """Undo every change since `objects` gave these. Watchers see ordinary writes."""
        present = self.objects()
        added = present.keys() - wanted.keys()
        changes = [{"request_delete_range": {"key": _encode(key)}} for key in added]
        changes += [
            {"request_put": {"key": _encode(key), "value": value}}
            for key, value in wanted.items() - present.items()
        ]
        self._apply(changes)

    def put(self, values):
        """Write these texts under their keys. A custom resource is stored as its JSON."""
        self._apply([{"request_put": {"key": _encode(k), "value": _encode(v)}} for k, v in values])

    def _apply(self, changes):
        for start in range(0, len(changes), MAX_CHANGES):
            self._call("txn", success=changes[start : start + MAX_CHANGES])

    def compact(self):
        """Forget every revision but the newest, as a cluster does every five minutes."""
        written = self._call("put", key=_encode("lab"), value=_encode("lab"))
        self._call("compaction", revision=written["header"]["revision"], physical=True)

    def _call(self, action, **body):
        response = http.request("POST", f"{self.url}/v3/kv/{action}", json=body)
        assert response.status == 200, f"etcd refused a {action}: {response.data[:300]}"
        return response.json()


def _encode(text):
    return b64encode(text.encode()).decode()
