# Watchkeeper needs this on each cluster. It only reads, and covers no Secrets and no nodes/proxy.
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
    verbs: [list, watch]

  # Events
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  # Optional. OpenShift 4.21 and later may keep events for less than the usual three hours.
  - apiGroups: [operator.openshift.io]
    resources: [kubeapiservers]
    resourceNames: [cluster]
    verbs: [get]

  # Removals
  - nonResourceURLs: [/metrics]
    verbs: [get]
  - apiGroups: [apiserver.openshift.io]
    resources: [apirequestcounts]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [admin-gates, admin-acks]
    verbs: [get]
  # Stored objects show which version they were written with, and CRDs which are deprecated.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list]
  - apiGroups:
      - admissionregistration.k8s.io
      - autoscaling
      - batch
      - flowcontrol.apiserver.k8s.io
      - networking.k8s.io
      - node.k8s.io
      - policy
      - resource.k8s.io
      - scheduling.k8s.io
      - storage.k8s.io
    resources:
      - cronjobs
      - deviceclasses
      - flowschemas
      - horizontalpodautoscalers
      - ingresses
      - mutatingadmissionpolicies
      - mutatingadmissionpolicybindings
      - mutatingwebhookconfigurations
      - poddisruptionbudgets
      - priorityclasses
      - prioritylevelconfigurations
      - resourceclaimtemplates
      - runtimeclasses
      - servicecidrs
      - validatingadmissionpolicies
      - validatingadmissionpolicybindings
      - validatingwebhookconfigurations
      - volumeattributesclasses
    verbs: [list]

  # Policies
  - apiGroups: [policy.open-cluster-management.io]
    resources: [policies, configurationpolicies, operatorpolicies]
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
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [featuregates]
    verbs: [list]

  # Upgrades. Of Services and EndpointSlices, only those behind webhooks are read.
  - apiGroups: [""]
    resources: [services, persistentvolumes]
    verbs: [list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list]
  - apiGroups: ["", apps]
    resources: [configmaps, daemonsets]
    resourceNames: [kube-proxy]
    verbs: [get]
  - apiGroups: [config.openshift.io]
    resources: [clusteroperators]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [operator.openshift.io]
    resources: [networks, cloudcredentials]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    verbs: [list]
  - apiGroups: [machine.openshift.io]
    resources: [machinehealthchecks]
    verbs: [list]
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
