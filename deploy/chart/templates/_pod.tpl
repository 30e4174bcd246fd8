{{- /* Every pod has this spec. It takes the chart as `root`, and a `role`, `command` and `resources`. */}}
{{- define "watchkeeper.pod" -}}
{{- $role := .role }}
{{- with .root }}
{{- $name := include "watchkeeper.name" . -}}
serviceAccountName: {{ $name }}
# Only workers call clusters.
automountServiceAccountToken: {{ eq $role "worker" }}
# A Service named watchkeeper would set WATCHKEEPER_* variables of its own.
enableServiceLinks: false
securityContext: {{ toJson .Values.podSecurityContext }}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
affinity: {{ toJson .Values.affinity }}
containers:
  - name: {{ $role }}
    image: {{ required "image must name the image that you built" .Values.image | quote }}
    imagePullPolicy: {{ .Values.imagePullPolicy }}
    command: {{ toJson $.command }}
    resources: {{ toJson $.resources }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    envFrom:
      - secretRef: {name: {{ quote .Values.secret }}}
    env:
      {{- /* These are named one by one, so that a pod without them fails to start and says why. */}}
      {{- range list "DATABASE_URL" "REDIS_URL" "WATCHKEEPER_SECRET_KEY" "WATCHKEEPER_ENCRYPTION_KEYS" "WATCHKEEPER_ADMIN_PASSWORD" }}
      - name: {{ . }}
        valueFrom: {secretKeyRef: {name: {{ quote $.root.Values.secret }}, key: {{ . }}}}
      {{- end }}
      - name: POD_IP
        valueFrom: {fieldRef: {fieldPath: status.podIP}}
      {{- $hosts := printf "$(POD_IP),[$(POD_IP)],localhost,127.0.0.1,%s.%s.svc" $name .Release.Namespace }}
      {{- $env := dict "WATCHKEEPER_ALLOWED_HOSTS" $hosts "WATCHKEEPER_UPLOADS" "/uploads" }}
      {{- $_ := set $env "WATCHKEEPER_URL" (required "url must be like https://watchkeeper.example.com" .Values.url) }}
      {{- if .Values.kubeconfigSecret }}{{ $_ := set $env "WATCHKEEPER_KUBECONFIG" "/etc/watchkeeper/config" }}{{ end }}
      {{- range $key, $value := mergeOverwrite $env .Values.env }}
      - name: {{ $key }}
        {{- /* This goes through JSON, or Helm would write 5000000 as 5e+06. */}}
        value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
      {{- end }}
    volumeMounts:
      - {name: data, mountPath: /data}
      - {name: tmp, mountPath: /tmp}
      {{- if ne $role "beat" }}
      - {name: uploads, mountPath: /uploads}
      {{- if .Values.kubeconfigSecret }}
      - {name: kubeconfig, mountPath: /etc/watchkeeper, readOnly: true}
      {{- end }}
      {{- if or .Values.fleet .Values.fleetSecrets }}
      - {name: fleet, mountPath: /etc/watchkeeper-fleet, readOnly: true}
      {{- end }}
      {{- end }}
    {{- if eq $role "web" }}
    ports:
      - {name: http, containerPort: 8000}
    # It listens once the database is migrated.
    startupProbe:
      tcpSocket: {port: http}
      periodSeconds: 2
      failureThreshold: 900
    readinessProbe:
      httpGet: {path: /healthz, port: http}
      timeoutSeconds: 10
    # This doesn't call /healthz, as a restart doesn't bring the database back.
    livenessProbe:
      tcpSocket: {port: http}
    {{- end }}
volumes:
  - {name: data, emptyDir: {}}
  - {name: tmp, emptyDir: {}}
  {{- if ne $role "beat" }}
  - name: uploads
    {{- if and (ne $role "apply") (or .Values.uploads.enabled .Values.uploads.existingClaim) }}
    persistentVolumeClaim:
      claimName: {{ .Values.uploads.existingClaim | default (printf "%s-uploads" $name) }}
    {{- else }}
    emptyDir: {}
    {{- end }}
  {{- with .Values.kubeconfigSecret }}
  - name: kubeconfig
    secret: {secretName: {{ quote . }}}
  {{- end }}
  {{- if or .Values.fleet .Values.fleetSecrets }}
  - name: fleet
    projected:
      sources:
        {{- if .Values.fleet }}
        - secret: {name: {{ $name }}-fleet-file}
        {{- end }}
        {{- range .Values.fleetSecrets }}
        - secret: {name: {{ quote . }}}
        {{- end }}
  {{- end }}
  {{- end }}
{{- end }}
{{- end }}
