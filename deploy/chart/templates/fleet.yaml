{{- if .Values.fleet }}
{{- $name := include "watchkeeper.name" . }}
{{- $command := list "watchkeeper" "apply" "/etc/watchkeeper-fleet/fleet.yaml" }}
{{- if .Values.fleetPrune }}{{ $command = append $command "--prune" }}{{ end }}
# This is a Secret because a notification's URL may hold one.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-fleet-file
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
data:
  {{- $text := ternary .Values.fleet (toYaml .Values.fleet) (kindIs "string" .Values.fleet) }}
  fleet.yaml: {{ b64enc $text }}
---
# A mistake in the file fails the upgrade. The Job is kept until the next one, for its log.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}-apply
  labels: {{- include "watchkeeper.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 1
  template:
    metadata:
      annotations: {{ toJson .Values.podAnnotations }}
      labels: {{- include "watchkeeper.labels" . | nindent 8 }}
        app.kubernetes.io/component: apply
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      restartPolicy: Never
      {{- include "watchkeeper.pod" (dict "root" . "role" "apply" "command" $command "resources" .Values.web.resources) | nindent 6 }}
{{- end }}
