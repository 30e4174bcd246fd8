{{- if and .Values.uploads.enabled (not .Values.uploads.existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ include "watchkeeper.name" . }}-uploads
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
spec:
  accessModes: [ReadWriteMany]
  {{- with .Values.uploads.storageClass }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests: {storage: {{ .Values.uploads.size }}}
{{- end }}
