"""These kinds are cluster-scoped, so events about them may be in any namespace."""

CLUSTER_SCOPED = frozenset(
    [
        *("Node", "Namespace", "PersistentVolume", "StorageClass", "VolumeAttachment"),
        *("VolumeSnapshotContent", "CertificateSigningRequest", "CustomResourceDefinition"),
        *("ClusterOperator", "ClusterVersion", "MachineConfigPool", "ManagedCluster"),
        *("ClusterPolicy", "ClusterIssuer", "NodeClaim", "KubeletConfig"),
    ]
)
