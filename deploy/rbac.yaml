# What Watchkeeper needs on each cluster. It only reads: no Secrets, and no nodes/proxy.
# A rule for an API that the cluster lacks does no harm.
apiVersion: v1
kind: Namespace
metadata:
  name: watchkeeper
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: watchkeeper
  namespace: watchkeeper
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchkeeper
rules:
  # Version. The UID of kube-system tells when a cluster has been rebuilt.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  - apiGroups: [config.openshift.io]
    resources: [clusterversions]
    verbs: [list]

  # Events
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]

  # Removals
  - nonResourceURLs: [/metrics]
    verbs: [get]

  # Policies
  - apiGroups: [policy.open-cluster-management.io]
    resources: [policies]
    verbs: [list, watch]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions]
    verbs: [list, watch]
  - apiGroups: [wgpolicyk8s.io, openreports.io]
    resources: [policyreports, clusterpolicyreports, reports, clusterreports]
    verbs: [list, watch]
  - apiGroups: [constraints.gatekeeper.sh]
    resources: ["*"] # each ConstraintTemplate makes a resource of its own
    verbs: [list, watch]

  # Kubelet
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [kubeletconfigs, machineconfigpools]
    verbs: [list]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: watchkeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: watchkeeper
subjects:
  - kind: ServiceAccount
    name: watchkeeper
    namespace: watchkeeper
