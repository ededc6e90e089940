{{- if has "nodes" .Values.features }}
{{- $command := .Values.agent.stage.command }}
{{- if eq .Values.agent.stage.preset "bootc" }}
{{- if $command }}{{ fail "set agent.stage.preset or agent.stage.command, not both" }}{{ end }}
{{- $command = list "nsenter" "--target=1" "--mount" "--uts" "--ipc" "--net" "--pid" "--" "bootc" "switch" "{image}" }}
{{- end }}
{{- $staging := not (empty $command) }}
{{- include "keyward.workload" (dict "root" . "kind" "DaemonSet" "component" "agent" "values" .Values.agent "privileged" $staging "pod" (dict "hostPID" $staging)) }}
          args:
            - agent
            - --node-name=$(NODE_NAME)
            {{- if .Values.agent.takeOver }}
            - --take-over
            {{- end }}
            {{- if $staging }}
            - "--"
            {{- range $command }}
            - {{ include "keyward.verbatim" . }}
            {{- end }}
            {{- end }}
          volumeMounts:
            - {name: ostree, mountPath: /run/ostree}
            - {name: claim, mountPath: /run/keyward}
            - {name: state, mountPath: /var/lib/keyward}
            - {name: pull-secrets, mountPath: /etc/keyward/pull-secrets, readOnly: true}
      volumes:
        - {name: ostree, hostPath: {path: /run/ostree, type: DirectoryOrCreate}}
        - {name: claim, hostPath: {path: /run/keyward, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: /var/lib/keyward, type: DirectoryOrCreate}}
        - {name: pull-secrets, secret: {secretName: {{ quote .Values.aggregateName }}, optional: true, defaultMode: 256}}
{{- end }}
