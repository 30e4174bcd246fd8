# Required: the image that you built from the Containerfile, with its tag.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# Required: where people open it, such as https://watchkeeper.example.com.
url: ""

# A Secret of environment variables. It must have DATABASE_URL, REDIS_URL, WATCHKEEPER_SECRET_KEY,
# WATCHKEEPER_ENCRYPTION_KEYS and WATCHKEEPER_ADMIN_PASSWORD. The chart generates no key, because
# a key that changed at an upgrade would lose the stored credentials.
secret: watchkeeper

# A Secret with a kubeconfig under the key `config`. Each context is registered at start.
kubeconfigSecret: ""

# A fleet file, which is applied at each install and upgrade. Write it here, or give its text with
# --set-file fleet=fleet.yaml.
fleet:
# The keys of these Secrets are files beside it: its kubeconfigs, tokens and CA certificates.
fleetSecrets: []
# Pause the clusters, and remove the notification rules, that the file no longer has.
fleetPrune: true

# More environment variables, by name, for every process.
env: {}

web:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
worker:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 512Mi}
beat:
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}

# Uploads pass from web to worker on a shared volume. Without one, the workers refuse them.
uploads:
  enabled: false
  existingClaim: ""
  storageClass: "" # it must offer ReadWriteMany
  size: 20Gi

ingress:
  enabled: false
  className: ""
  annotations: {}
  tlsSecret: ""
route:
  enabled: false
  annotations: {}

# For the Prometheus operator.
monitoring:
  enabled: false
  tokenSecret: watchkeeper-metrics # with an API token under the key `token`
  labels: {}

serviceAccount:
  annotations: {} # for a cloud's workload identity
podAnnotations: {}
podLabels: {}
# Outside OpenShift, add fsGroup if the upload volume needs it.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {}
tolerations: []
affinity: {}
