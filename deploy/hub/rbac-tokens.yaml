# Apply this on a hub, after deploy/rbac.yaml, only if its clusters are polled through the proxy.
# It lets Watchkeeper read the tokens of the ManagedServiceAccounts that policy.yaml makes.
#
# The role covers every Secret of this name, in any namespace. Give no other Secret that name: if
# Watchkeeper's chart runs on the hub, set its `secret` value to another.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: watchkeeper-tokens
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [watchkeeper]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: watchkeeper-tokens
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: watchkeeper-tokens
subjects:
  - kind: ServiceAccount
    name: watchkeeper
    namespace: watchkeeper
