apiVersion: v1
kind: Service
metadata:
  name: {{ include "watchkeeper.name" . }}
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
spec:
  selector: {{- include "watchkeeper.selector" . | nindent 4 }}
    app.kubernetes.io/component: web
  ports:
    - {name: http, port: 8000, targetPort: http}
