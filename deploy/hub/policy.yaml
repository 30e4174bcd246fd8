# Apply this on a hub, after deploy/rbac.yaml. It gives every managed cluster, now and later, an
# account for Watchkeeper. The account gets the same rules as the hub's own ClusterRole `watchkeeper`.
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata:
  name: watchkeeper-accounts
  namespace: watchkeeper
spec:
  disabled: false
  remediationAction: enforce
  policy-templates:
    - objectDefinition:
        apiVersion: policy.open-cluster-management.io/v1
        kind: ConfigurationPolicy
        metadata:
          name: watchkeeper-accounts
        spec:
          remediationAction: enforce
          severity: low
          # Deleting this Policy revokes the accounts.
          pruneObjectBehavior: DeleteIfCreated
          object-templates-raw: |
            {{- $role := lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "watchkeeper" }}
            {{- range (lookup "cluster.open-cluster-management.io/v1" "ManagedCluster" "" "").items }}
            {{- if ne .metadata.name "local-cluster" }}
            - complianceType: musthave
              objectDefinition:
                apiVersion: authentication.open-cluster-management.io/v1beta1
                kind: ManagedServiceAccount
                metadata:
                  name: watchkeeper
                  namespace: "{{ .metadata.name }}"
                spec:
                  rotation:
                    validity: 168h0m0s
            - complianceType: mustonlyhave
              metadataComplianceType: musthave
              objectDefinition:
                apiVersion: rbac.open-cluster-management.io/v1alpha1
                kind: ClusterPermission
                metadata:
                  name: watchkeeper-reader
                  namespace: "{{ .metadata.name }}"
                spec:
                  clusterRole:
                    rules: {{ toRawJson $role.rules }}
                  clusterRoleBinding:
                    subject:
                      apiGroup: authentication.open-cluster-management.io
                      kind: ManagedServiceAccount
                      name: watchkeeper
            {{- end }}
            {{- end }}
---
# The rest places the Policy on the hub itself, where those objects belong.
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata:
  name: global
  namespace: watchkeeper
spec:
  clusterSet: global
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: watchkeeper-hub
  namespace: watchkeeper
spec:
  predicates:
    - requiredClusterSelector:
        labelSelector:
          matchLabels:
            local-cluster: "true"
  # Without these, a short outage of the hub's own agent would remove the Policy, and every account.
  tolerations:
    - {key: cluster.open-cluster-management.io/unreachable, operator: Exists}
    - {key: cluster.open-cluster-management.io/unavailable, operator: Exists}
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: watchkeeper-accounts
  namespace: watchkeeper
placementRef:
  apiGroup: cluster.open-cluster-management.io
  kind: Placement
  name: watchkeeper-hub
subjects:
  - apiGroup: policy.open-cluster-management.io
    kind: Policy
    name: watchkeeper-accounts
