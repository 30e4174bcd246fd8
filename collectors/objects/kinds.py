"""These are the kinds of object that can be stored, and the way in which each is read."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from collectors.api.resources import group_path
from collectors.formats.decoding import Object, text_at
from collectors.objects.secrets import hide_static_pod_credentials

MACHINE_CONFIGURATION = "machineconfiguration.openshift.io"
OPENSHIFT_CONFIG = "config.openshift.io"
SMALL_PAGES = ("limit", 25)


@dataclass(frozen=True)
class Kind:
    """The core group is written as an empty string."""

    group: str
    name: str
    plural: str
    _: KW_ONLY
    # Only this kind has a field at this path, so it identifies an object saved without its kind.
    telltale: tuple[str, ...] = ()
    # This is only for telling people what to save. A poll uses the server's preferred version.
    version: str = "v1"
    namespaced: bool = False
    # A kind with many objects is watched. A watch takes a second, so a few are listed instead.
    is_watched: bool = False
    # If a list shows that an object changed, the versions since the last list are read too.
    has_history: bool = False
    # These are parameters of each list, such as a smaller `limit` for large objects.
    query: tuple[tuple[str, str | int], ...] = ()
    # If this namespace and name are given, no other object is read. It needs only `get`.
    only: tuple[str, str] | None = None
    # This returns a copy of the object without the secrets that its needed fields can hold.
    hide_secrets: Callable[[Object], Object] = lambda item: item

    @property
    def list_path(self) -> str:
        """Return the address of its list, which names its kind even if it is empty."""
        return f"{group_path(self.group, self.version)}/{self.plural}"

    def key_of(self, item: Object) -> tuple[str, str]:
        """Return the namespace and the name. The server ignores a namespace where none belongs."""
        namespace = text_at(item, "metadata", "namespace") if self.namespaced else ""
        return namespace, text_at(item, "metadata", "name")


NODE = Kind("", "Node", "nodes", telltale=("status", "nodeInfo"), is_watched=True)
POOL = Kind(
    MACHINE_CONFIGURATION,
    "MachineConfigPool",
    "machineconfigpools",
    telltale=("spec", "machineConfigSelector"),
    has_history=True,
)
KUBELET_CONFIG = Kind(
    MACHINE_CONFIGURATION,
    "KubeletConfig",
    "kubeletconfigs",
    telltale=("spec", "kubeletConfig"),
    has_history=True,
    hide_secrets=hide_static_pod_credentials,
)
CLUSTER_VERSION = Kind(OPENSHIFT_CONFIG, "ClusterVersion", "clusterversions", has_history=True)
FEATURE_GATE = Kind(
    OPENSHIFT_CONFIG, "FeatureGate", "featuregates", telltale=("status", "featureGates")
)
CRD = Kind(
    "apiextensions.k8s.io",
    "CustomResourceDefinition",
    "customresourcedefinitions",
    telltale=("status", "storedVersions"),
    query=(SMALL_PAGES,),
)
