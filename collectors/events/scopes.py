"""These kinds have no namespace, so reporters file their events under any that they like."""

CLUSTER_SCOPED = frozenset(
    [
        *("Node", "Namespace", "PersistentVolume", "StorageClass", "VolumeAttachment"),
        *("VolumeSnapshotContent", "CertificateSigningRequest", "CustomResourceDefinition"),
        *("ClusterOperator", "ClusterVersion", "MachineConfigPool", "ManagedCluster"),
        *("ClusterPolicy", "ClusterIssuer", "NodeClaim"),
    ]
)
