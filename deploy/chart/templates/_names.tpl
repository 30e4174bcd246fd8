{{- define "watchkeeper.name" -}}
{{- $name := ternary .Release.Name (printf "%s-watchkeeper" .Release.Name) (contains "watchkeeper" .Release.Name) -}}
{{- $name | trunc 55 | trimSuffix "-" -}}
{{- end }}

{{- define "watchkeeper.selector" -}}
app.kubernetes.io/name: watchkeeper
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "watchkeeper.labels" -}}
{{ include "watchkeeper.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "watchkeeper.host" -}}
{{- required "url must be like https://watchkeeper.example.com" (urlParse .Values.url).hostname | lower -}}
{{- end }}
