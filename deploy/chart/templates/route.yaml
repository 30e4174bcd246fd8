{{- if .Values.route.enabled }}
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: {{ include "watchkeeper.name" . }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.route.annotations }}
spec:
  host: {{ include "watchkeeper.host" . }}
  to: {kind: Service, name: {{ include "watchkeeper.name" . }}}
  port: {targetPort: http}
  {{- if hasPrefix "https:" .Values.url }}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
  {{- end }}
{{- end }}
