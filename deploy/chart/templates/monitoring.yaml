{{- if .Values.monitoring.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "watchkeeper.name" . }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "watchkeeper.selector" . | nindent 6 }}
  endpoints:
    - port: http
      interval: 60s
      scrapeTimeout: 30s
      authorization:
        credentials: {name: {{ quote .Values.monitoring.tokenSecret }}, key: token}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "watchkeeper.name" . }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec: {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
