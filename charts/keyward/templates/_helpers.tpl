{{/* The generated rules and policies, with this release's names in them. */}}
{{- define "keyward.declarations" -}}
{{- .Files.Get "files/declarations.yaml" | fromYaml | toJson | replace "OWN-NAMESPACE" .Release.Namespace | replace "AGGREGATE-NAME" .Values.aggregateName -}}
{{- end }}

{{/* In a scoped install, the namespaces served, with commas between them. */}}
{{- define "keyward.served" -}}
{{- if .Values.namespaces }}{{ append .Values.namespaces .Release.Namespace | uniq | sortAlpha | join "," }}{{ end -}}
{{- end }}

{{- define "keyward.controllerFeatures" -}}
{{- $chosen := list }}
{{- range list "nodes" "workloads" "identities" "bundles" }}{{ if has . $.Values.features }}{{ $chosen = append $chosen . }}{{ end }}{{ end }}
{{- join "," $chosen -}}
{{- end }}

{{- define "keyward.labels" -}}
app.kubernetes.io/name: keyward
{{- with . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{/* Kubelet expands $(NAME) in arguments; this keeps a value as it was typed. */}}
{{- define "keyward.verbatim" -}}
{{- . | replace "$" "$$" | quote -}}
{{- end }}

{{/* A role and its binding. Takes name, namespace (empty for the cluster), rules, account and root. */}}
{{- define "keyward.role" -}}
{{- $kind := ternary "Role" "ClusterRole" (ne .namespace "") }}
{{- $metadata := dict "name" .name "labels" (include "keyward.labels" "" | fromYaml) }}
{{- if .namespace }}{{ $_ := set $metadata "namespace" .namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- uniq .rules | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote .name }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ quote .root.Release.Namespace }}, name: {{ .account }}}
{{- end }}

{{/* A workload, up to its container's arguments. Takes kind, component, values, root and pod (further fields of its spec). */}}
{{- define "keyward.workload" -}}
{{- $image := .root.Values.image }}
{{- $labels := include "keyward.labels" .component }}
apiVersion: apps/v1
kind: {{ .kind }}
metadata:
  name: keyward-{{ .component }}
  namespace: {{ quote .root.Release.Namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  {{- if eq .kind "Deployment" }}
  replicas: {{ .root.Values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      serviceAccountName: keyward-{{ .component }}
      {{- range $field, $value := merge (dict "nodeSelector" .values.nodeSelector "tolerations" .values.tolerations "imagePullSecrets" .root.Values.imagePullSecrets) (.pod | default dict) }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- if eq .kind "Deployment" }}
      securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $labels | nindent 14 }}
      {{- else }}
      securityContext: {runAsUser: 0, seLinuxOptions: {type: spc_t}}
      {{- end }}
      containers:
        - name: {{ .component }}
          image: {{ printf "%s%s" $image.repository (ternary (print "@" $image.digest) (print ":" ($image.tag | default .root.Chart.AppVersion)) (not (empty $image.digest))) | quote }}
          {{- with $image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}
          resources: {{ toJson .values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            {{- if .privileged }}
            privileged: true
            {{- else }}
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            {{- if eq .kind "DaemonSet" }}
            seccompProfile: {type: RuntimeDefault}
            {{- end }}
            {{- end }}
          {{- if eq .kind "Deployment" }}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, timeoutSeconds: 5}
          {{- else }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: HOST_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
          {{- end }}
{{- end }}
