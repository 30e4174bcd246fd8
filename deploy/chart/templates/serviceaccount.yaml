apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "watchkeeper.name" . }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
