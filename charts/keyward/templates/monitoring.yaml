{{- $labels := include "keyward.labels" "" | fromYaml }}
{{- if .Values.serviceMonitor.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: keyward-metrics
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "keyward.labels" "metrics" | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{ toJson $labels }}
  ports: [{name: metrics, port: 8080, targetPort: metrics}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: keyward
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (dict) $labels .Values.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{- include "keyward.labels" "metrics" | nindent 6 }}
  # The namespace label of Keyward's series is that of the object, not of the pod.
  endpoints: [{port: metrics, honorLabels: true}]
{{- end }}
{{- if and .Values.alerts.enabled (include "keyward.controllerFeatures" .) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: keyward
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (dict) $labels .Values.alerts.labels | toJson }}
spec: {{- .Files.Get "files/alerts.yaml" | replace "OWN-NAMESPACE" .Release.Namespace | nindent 2 }}
{{- end }}
