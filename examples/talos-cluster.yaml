# A whole Talos cluster: its bundle, and a machine configuration for one control-plane node and one worker.
# Change the endpoint, the disk and the versions to suit. The keys come from the bundle.
apiVersion: keyward.dev/v1alpha1
kind: SecretBundle
metadata:
  name: metal
  namespace: clusters
spec:
  profile: Talos
  bootstrapData:
    - name: metal-cp-0
      template: |
        version: v1alpha1
        machine:
          type: controlplane
          token: "${trustdinfo.token}"
          ca:
            crt: ${certs.os.crt}
            key: ${certs.os.key}
          install:
            disk: /dev/sda
            image: ghcr.io/siderolabs/installer:v1.12.6
          kubelet:
            image: ghcr.io/siderolabs/kubelet:v1.34.3
            defaultRuntimeSeccompProfileEnabled: true
            disableManifestsDirectory: true
          features:
            kubePrism: {enabled: true, port: 7445}
            hostDNS: {enabled: true, forwardKubeDNSToHost: true}
        cluster:
          id: "${cluster.id}"
          secret: "${cluster.secret}"
          clusterName: metal
          controlPlane:
            endpoint: https://metal.example.com:6443
          network:
            dnsDomain: cluster.local
            podSubnets: [10.244.0.0/16]
            serviceSubnets: [10.96.0.0/12]
          token: "${secrets.bootstraptoken}"
          secretboxEncryptionSecret: "${secrets.secretboxencryptionsecret}"
          ca:
            crt: ${certs.k8s.crt}
            key: ${certs.k8s.key}
          aggregatorCA:
            crt: ${certs.k8saggregator.crt}
            key: ${certs.k8saggregator.key}
          serviceAccount:
            key: ${certs.k8sserviceaccount.key}
          etcd:
            ca:
              crt: ${certs.etcd.crt}
              key: ${certs.etcd.key}
          apiServer: {image: "registry.k8s.io/kube-apiserver:v1.34.3"}
          controllerManager: {image: "registry.k8s.io/kube-controller-manager:v1.34.3"}
          scheduler: {image: "registry.k8s.io/kube-scheduler:v1.34.3"}
          proxy: {image: "registry.k8s.io/kube-proxy:v1.34.3"}
          discovery:
            enabled: true
    # A worker gets the certificates of two CAs, and no private key.
    - name: metal-worker-0
      template: |
        version: v1alpha1
        machine:
          type: worker
          token: "${trustdinfo.token}"
          ca:
            crt: ${certs.os.crt}
          install:
            disk: /dev/sda
            image: ghcr.io/siderolabs/installer:v1.12.6
          kubelet:
            image: ghcr.io/siderolabs/kubelet:v1.34.3
            defaultRuntimeSeccompProfileEnabled: true
            disableManifestsDirectory: true
          features:
            kubePrism: {enabled: true, port: 7445}
            hostDNS: {enabled: true, forwardKubeDNSToHost: true}
        cluster:
          id: "${cluster.id}"
          secret: "${cluster.secret}"
          clusterName: metal
          controlPlane:
            endpoint: https://metal.example.com:6443
          network:
            dnsDomain: cluster.local
            podSubnets: [10.244.0.0/16]
            serviceSubnets: [10.96.0.0/12]
          token: "${secrets.bootstraptoken}"
          ca:
            crt: ${certs.k8s.crt}
          discovery:
            enabled: true
