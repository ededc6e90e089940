# Some of nodes, workloads, identities, bundles, registry-auth and encryption.
features: [nodes, workloads, identities, bundles]

# The namespaces to serve beside the release's own. Empty is all; the release's own alone is a single-namespace install.
namespaces: []

# The admission policies are cluster-scoped. Turn them off only for a team with no cluster rights, without nodes and encryption.
policies: true

# Access by name for the controller. `keyward rbac` prints the same, and also covers identities and bundles.
grants:
  # - {namespace: infra, name: os-registry}
  sources: []
  # With no namespaces, every one that is served. attachTo defaults to [default].
  # - {name: regcred, namespaces: [dev, prod], attachTo: [default, builder]}
  copies: []

image:
  repository: keyward
  # Empty is the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: ""
imagePullSecrets: []

# Of the controller, and of the token service.
replicas: 1
aggregateName: keyward-pull-secrets

# The memory requests are the peaks in docs/performance.md, with room to spare.
controller:
  insecureRegistries: []
  extraArgs: []
  # For HTTPS_PROXY, or for NODE_EXTRA_CA_CERTS and the file that it names.
  env: []
  volumes: []
  volumeMounts: []
  resources:
    requests: {cpu: 10m, memory: 160Mi}
  nodeSelector: {}
  tolerations: []

agent:
  # Staging an image makes the agents privileged.
  stage:
    # "bootc" runs `bootc switch` in the host's namespaces.
    preset: ""
    # Or a command of your own, with {image} and {authfile}.
    command: []
  takeOver: false
  resources:
    requests: {cpu: 10m, memory: 80Mi}
  nodeSelector: {kubernetes.io/os: linux}
  tolerations: [{operator: Exists}]

registryAuth:
  service: registry
  issuer: keyward
  audience: registry
  extraArgs: []
  resources:
    requests: {cpu: 10m, memory: 96Mi}
  nodeSelector: {}
  tolerations: []

encryptionAgent:
  # Its whole folder is mounted, so give it one of its own. Both must belong to root.
  config: /etc/kubernetes/enc/encryption-config.yaml
  server: https://$(HOST_IP):6443
  resources:
    requests: {cpu: 10m, memory: 96Mi}
  nodeSelector: {node-role.kubernetes.io/control-plane: ""}
  tolerations: [{operator: Exists}]

# These two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}
