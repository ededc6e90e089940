{{- if has "registry-auth" .Values.features }}
{{- include "keyward.workload" (dict "root" . "kind" "Deployment" "component" "registry-auth" "values" .Values.registryAuth) }}
          ports: [{name: metrics, containerPort: 8080}, {name: https, containerPort: 8443}]
          args:
            - registry-auth
            - --listen=:8443
            {{- range list "service" "issuer" "audience" }}
            - {{ include "keyward.verbatim" (printf "--%s=%s" . (get $.Values.registryAuth .)) }}
            {{- end }}
            {{- range list "signing" "tls" }}
            - --{{ . }}-cert=/etc/keyward/{{ . }}/tls.crt
            - --{{ . }}-key=/etc/keyward/{{ . }}/tls.key
            {{- end }}
            {{- range .Values.registryAuth.extraArgs }}
            - {{ quote . }}
            {{- end }}
            - --metrics-address=:8080
          volumeMounts:
            - {name: signing, mountPath: /etc/keyward/signing, readOnly: true}
            - {name: tls, mountPath: /etc/keyward/tls, readOnly: true}
      volumes:
        - {name: signing, secret: {secretName: keyward-registry-auth-signing}}
        - {name: tls, secret: {secretName: keyward-registry-auth-tls}}
---
apiVersion: v1
kind: Service
metadata:
  name: keyward-registry-auth
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "keyward.labels" "registry-auth" | nindent 4 }}
spec:
  selector: {{- include "keyward.labels" "registry-auth" | nindent 4 }}
  ports: [{name: https, port: 443, targetPort: https}]
{{- end }}
