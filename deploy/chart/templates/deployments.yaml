{{- $name := include "watchkeeper.name" . }}
{{- $commands := dict
  "web" (list "watchkeeper" "serve" "--no-worker" "--host" "0.0.0.0")
  "worker" (list "celery" "-A" "collectors" "worker" "--without-gossip" "--without-mingle" "--without-heartbeat")
  "beat" (list "celery" "-A" "collectors" "beat")
}}
{{- range $role, $command := $commands }}
{{- $own := index $.Values $role }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $role }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  selector:
    matchLabels: {{- include "watchkeeper.selector" . | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      annotations: {{ toJson .Values.podAnnotations }}
      labels: {{- include "watchkeeper.labels" . | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "watchkeeper.pod" (dict "root" . "role" $role "command" $command "resources" $own.resources) | nindent 6 }}
{{- end }}
{{- end }}
