"""A real etcd and kube-apiserver. Create no webhook or APIService: it would dial out."""

import json
import shutil
import signal
from pathlib import Path

import urllib3
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.lab.certificates import self_signed
from tests.lab.etcd import Store
from tests.lab.processes import Process, free_port, wait_for
from tests.lab.programs import program

CURRENT, OLD = "1.34.3", "1.25.3"
ROLE = Path(__file__).resolve().parents[2] / "deploy" / "rbac.yaml"
ADMIN_TOKEN = "lab-admin-token"
# An older server answers this with the plain form of discovery.
AGGREGATED = {"Accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,*/*"}
# Every lab server accepts this client certificate, with the same rights as `reader_token`.
CERTIFICATE, KEY = self_signed("CN=system:serviceaccount:watchkeeper:watchkeeper")


class Kubernetes:
    """`reader_token` has exactly deploy/rbac.yaml. The request methods act as an admin."""

    def __init__(self, folder, version=CURRENT, flags=(), port=None, audited=False):
        self.folder, self.version, self.flags = folder, version, flags
        self.audit_log = folder / "audit.log" if audited else None
        self.port, self.etcd_url = port or free_port(), f"http://127.0.0.1:{free_port()}"
        self.url = f"https://127.0.0.1:{self.port}"
        self.ca_file = folder / "certs" / "apiserver.crt"
        self.store, self.processes = Store(self.etcd_url), []

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes):
            process.stop()

    def _start(self):
        folder = self.folder
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "tokens.csv").write_text(f"{ADMIN_TOKEN},lab-admin,1,system:masters\n")
        (folder / "clients.crt").write_text(CERTIFICATE)
        (folder / "accounts.key").write_bytes(
            ec.generate_private_key(ec.SECP256R1()).private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.TraditionalOpenSSL,
                serialization.NoEncryption(),
            )
        )
        peer = f"http://127.0.0.1:{free_port()}"
        self.etcd = self._run(
            program("etcd", "etcd"),
            *(
                f"--data-dir={folder}/etcd",
                "--unsafe-no-fsync",
                f"--initial-cluster=default={peer}",
            ),
            *(f"--listen-client-urls={self.etcd_url}", f"--advertise-client-urls={self.etcd_url}"),
            *(f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"),
        )
        self.apiserver = self._run(
            self._program("kube-apiserver"),
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"),
            *("--endpoint-reconciler-type=none", "--authorization-mode=RBAC"),
            *("--disable-admission-plugins=ServiceAccount", f"--etcd-servers={self.etcd_url}"),
            *(f"--secure-port={self.port}", f"--cert-dir={folder}/certs"),
            *(f"--token-auth-file={folder}/tokens.csv", f"--client-ca-file={folder}/clients.crt"),
            f"--service-account-key-file={folder}/accounts.key",
            f"--service-account-signing-key-file={folder}/accounts.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/24",
            *self._audit_flags(),
            *self.flags,
        )
        self.wait_until_ready()
        # Now and then the server warns that its own Service has no address, just as it makes it.
        own_service = "/api/v1/namespaces/default/services/kubernetes"
        wait_for(lambda: self.request("GET", own_service).status == 200)
        self.grant_role()
        self.call("DELETE", "/api/v1/namespaces/default/events")

    def _audit_flags(self):
        if not self.audit_log:
            return []
        file, rules = self.folder / "audit-policy.json", [{"level": "Metadata"}]
        file.write_text(
            json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules})
        )
        return [f"--audit-policy-file={file}", f"--audit-log-path={self.audit_log}"]

    def audited(self):
        """The audit log's records, less a last one that is still being written."""
        return [json.loads(line) for line in self.audit_log.read_text().split("\n")[:-1]]

    def grant_role(self):
        self.apply(*yaml.safe_load_all(ROLE.read_text()))
        self.reader_token = self.account_token("watchkeeper", "watchkeeper")
        wait_for(lambda: self.request("GET", "/metrics", token=self.reader_token).status == 200)

    def _program(self, name):
        return program(f"kubernetes-server={self.version}", name)

    def _run(self, *command):
        self.processes.append(Process(command, self.folder / f"{command[0].name}.log"))
        return self.processes[-1]

    def wait_until_ready(self):
        def ready():
            self.http = urllib3.PoolManager(ca_certs=self.ca_file, retries=False, maxsize=16)
            try:
                paths = ("/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system")
                return all(self.request("GET", path).status == 200 for path in paths)
            except urllib3.exceptions.HTTPError:
                return False

        self.apiserver.wait_until(ready)

    def start_controllers(self, controllers="deployment,replicaset", *flags):
        """The real scheduler and controller manager, which make real events."""
        common = [f"--kubeconfig={self.kubeconfig(ADMIN_TOKEN, 'admin')}", "--leader-elect=false"]
        self._run(self._program("kube-scheduler"), *common, "--secure-port=0")
        self._run(
            self._program("kube-controller-manager"),
            *(*common, "--secure-port=0", f"--controllers={controllers}", *flags),
        )

    def start_token_controller(self):
        """Fills in Secrets of the service-account-token type."""
        self._run(
            self._program("kube-controller-manager"),
            *(f"--kubeconfig={self.kubeconfig(ADMIN_TOKEN, 'admin')}", "--leader-elect=false"),
            *("--secure-port=0", "--controllers=serviceaccount-token"),
            f"--service-account-private-key-file={self.folder}/accounts.key",
        )

    def stop_controllers(self):
        while self.processes[-1] is not self.apiserver:
            self.processes.pop().stop()

    def request(self, method, path, body=None, token=ADMIN_TOKEN, headers=()):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {token}", "Content-Type": kind, **dict(headers)}
        data = None if body is None else json.dumps(body)
        return self.http.request(method, self.url + path, body=data, headers=headers, timeout=60)

    def call(self, method, path, body=None, **options):
        response = self.request(method, path, body, **options)
        assert response.status < 300, f"{method} {path}: {response.data.decode()}"
        return response.json()

    def path_of(self, item):
        version = item["apiVersion"]
        root = "/api/v1" if version == "v1" else f"/apis/{version}"

        def plural():
            response = self.request("GET", root)
            served = response.json()["resources"] if response.status == 200 else []
            names = (it["name"] for it in served if it["kind"] == item["kind"])
            return next((name for name in names if "/" not in name), None)

        namespace = item["metadata"].get("namespace")
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{root}{scope}/{wait_for(plural, what=item['kind'])}/{item['metadata']['name']}"

    def apply(self, *items):
        """Create or update objects, with their statuses. A new CRD is waited for."""
        for item in items:
            path = self.path_of(item)
            if self.request("GET", path).status == 404:
                self.call("POST", path.rpartition("/")[0], item)
            else:
                self.call("PATCH", path, item)
            if item["kind"] == "CustomResourceDefinition":
                self._wait_until_listed(item["spec"])
                self._backdate(path)
            elif item.get("status"):
                self.call("PATCH", f"{path}/status", {"status": item["status"]})

    def _wait_until_listed(self, crd):
        version = next(it["name"] for it in crd["versions"] if it["served"])
        path = f"/apis/{crd['group']}/{version}/{crd['names']['plural']}?limit=1"
        wait_for(lambda: self.request("GET", path).status == 200)
        wait_for(lambda: crd["group"] in {it["name"] for it in self.call("GET", "/apis")["groups"]})

        def is_in_aggregated_discovery():
            groups = self.call("GET", "/apis", headers=AGGREGATED).get("items")
            own = [it for it in groups or [] if it["metadata"]["name"] == crd["group"]]
            return groups is None or f'"resource": "{crd["names"]["plural"]}"' in json.dumps(own)

        wait_for(is_in_aggregated_discovery)

    def _backdate(self, crd_path):
        """The server delays each create by 2 s while a CRD has been established for under 5 s."""

        def conditions():
            found = self.call("GET", crd_path)["status"]["conditions"] or []
            return ("Established", "True") in {(it["type"], it["status"]) for it in found} and found

        aged = [{**it, "lastTransitionTime": "2020-01-01T00:00:00Z"} for it in wait_for(conditions)]
        self.call("PATCH", f"{crd_path}/status", {"status": {"conditions": aged}})

    def namespace(self, name):
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        return name

    def account_token(self, namespace, name):
        metadata = {"namespace": self.namespace(namespace), "name": name}
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
        self.apply(account)
        request = {"spec": {"expirationSeconds": 86_400}}
        return self.call("POST", f"{self.path_of(account)}/token", request)["status"]["token"]

    def compact(self):
        self.store.compact()

    def back_up(self, target):
        self.etcd.child.send_signal(signal.SIGSTOP)
        try:
            shutil.copytree(self.folder / "etcd", target)
        finally:
            self.etcd.child.send_signal(signal.SIGCONT)

    def restore(self, backup):
        """Start again at the same address from a backup, or with None from an empty etcd."""
        self.apiserver.stop()
        self.etcd.stop()
        shutil.rmtree(self.folder / "etcd")
        if backup:
            shutil.copytree(backup, self.folder / "etcd")
        self.etcd.start()
        self.apiserver.start()
        self.wait_until_ready()

    def kubeconfig(self, token=None, name="lab", url=None):
        cluster = {"server": url or self.url, "certificate-authority": str(self.ca_file)}
        document = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token or self.reader_token}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }
        file = self.folder / f"{name}.kubeconfig"
        file.write_text(yaml.safe_dump(document))
        return file
