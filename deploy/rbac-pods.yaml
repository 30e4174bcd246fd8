# Apply this after rbac.yaml, on each cluster that has "Watch Pods" switched on.
# It is a role of its own because a Pod's environment and arguments can hold secrets.
# Watchkeeper keeps only each failed container's name, node, time, reason and exit code.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchkeeper-pods
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: watchkeeper-pods
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: watchkeeper-pods
subjects:
  - kind: ServiceAccount
    name: watchkeeper
    namespace: watchkeeper
