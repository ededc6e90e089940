{{- with include "keyward.controllerFeatures" . }}
{{- include "keyward.workload" (dict "root" $ "kind" "Deployment" "component" "controller" "values" $.Values.controller) }}
          ports: [{name: metrics, containerPort: 8080}]
          args:
            - controller
            - --namespace={{ $.Release.Namespace }}
            {{- with include "keyward.served" $ }}
            - --namespaces={{ . }}
            {{- end }}
            - --features={{ . }}
            - --leader-elect
            {{- if ne $.Values.aggregateName "keyward-pull-secrets" }}
            - --aggregate-name={{ $.Values.aggregateName }}
            {{- end }}
            {{- range $.Values.controller.insecureRegistries }}
            - {{ print "--insecure-registry=" . | quote }}
            {{- end }}
            {{- range $.Values.controller.extraArgs }}
            - {{ quote . }}
            {{- end }}
            - --metrics-address=:8080
          {{- with $.Values.controller.env }}
          env: {{ toJson . }}
          {{- end }}
          {{- with $.Values.controller.volumeMounts }}
          volumeMounts: {{ toJson . }}
          {{- end }}
      {{- with $.Values.controller.volumes }}
      volumes: {{ toJson . }}
      {{- end }}
{{- end }}
