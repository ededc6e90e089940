{{- if has "encryption" .Values.features }}
{{- $folder := dir .Values.encryptionAgent.config | quote }}
{{- include "keyward.workload" (dict "root" . "kind" "DaemonSet" "component" "encryption-agent" "values" .Values.encryptionAgent) }}
          args:
            - encryption
            - agent
            - --node-name=$(NODE_NAME)
            - {{ include "keyward.verbatim" (print "--config=" .Values.encryptionAgent.config) }}
            - {{ print "--server=" .Values.encryptionAgent.server | quote }}
          volumeMounts:
            - {name: config, mountPath: {{ $folder }}}
            - {name: state, mountPath: /var/lib/keyward}
      volumes:
        - {name: config, hostPath: {path: {{ $folder }}, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: /var/lib/keyward, type: DirectoryOrCreate}}
{{- end }}
