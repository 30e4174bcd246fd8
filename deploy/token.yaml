# A token for the account in rbac.yaml. The cluster fills it in; deleting this revokes it.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: watchkeeper-token
  namespace: watchkeeper
  annotations:
    kubernetes.io/service-account.name: watchkeeper
