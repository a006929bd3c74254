# OpenShift with OVN-Kubernetes and its hybrid overlay.
version: 1

cni: { programs: 'C:\k\cni', configs: 'C:\k\cni\config' }

labels:
  node.openshift.io/os_id: Windows
  node-role.kubernetes.io/worker: ''

folders:
  - { path: 'C:\k\cni', access: private }
  - { path: 'C:\k\cni\config', access: private, owned: true }
  - { path: 'C:\k\network', access: private, owned: true }
  - { path: 'C:\var\log\network', access: protected, owned: true, logs: true }
  # host-local's record of the pod addresses in use.
  - { path: 'C:\var\lib\cni', access: protected, owned: true }

kubelet:
  serverTLSBootstrap: true
  authentication:
    anonymous: { enabled: false }
  clusterDomain: cluster.local
  maxPods: 250
  kubeAPIQPS: 50
  kubeAPIBurst: 100
  serializeImagePulls: false
  evictionHard: { memory.available: 500Mi, nodefs.available: 10%, imagefs.available: 15% }
  containerLogMaxSize: 50Mi
  enableSystemLogHandler: true
  enableSystemLogQuery: true

# Each is set for kubelets before this version, from which it is on by default.
kubeletGates: { NodeLogQuery: '1.36' }

expected: [csi-proxy, windows_exporter]

parts:
  cni:
    need: required
    programs: ['C:\k\cni\host-local.exe', 'C:\k\cni\win-overlay.exe']

  win-bridge:
    need: optional
    programs: ['C:\k\cni\win-bridge.exe']

  hybrid-overlay-node:
    need: required
    programs: ['C:\k\hybrid-overlay-node.exe']
    service:
      # It starts from the kubelet's own credentials.
      phase: registered
      description: OVN-Kubernetes hybrid overlay
      args:
        - --node=${nodeName}
        - --bootstrap-kubeconfig=C:\k\kubeconfig
        - --cert-dir=C:\k\cni\config
        - --cert-duration=24h
        - --k8s-apiserver=${apiServer}
        - --k8s-cacert=C:\k\bootstrap-ca.crt
        - --hybrid-overlay-vxlan-port=${vxlanPort}
        - --logfile=${logFile}
        - --windows-service
      dependsOn: [kubelet]
      logFile: 'C:\var\log\hybrid-overlay\hybrid-overlay.log'
      reads: ['C:\k\bootstrap-ca.crt']
      usesProxy: true

  kube-proxy:
    need: required
    programs: ['C:\k\kube-proxy.exe']
    service:
      phase: network
      description: Kubernetes service proxy
      underLogRunner: true
      args: ['--config=C:\k\kube-proxy.conf', --windows-service]
      dependsOn: [hybrid-overlay-node]
      logFile: 'C:\var\log\kube-proxy\kube-proxy.log'
      usesProxy: true

  cloud-node-manager:
    need: expected
    platform: Azure
    without: the node keeps the cloud provider's uninitialized taint
    programs: ['C:\k\azure-cloud-node-manager.exe']
    configs: { cloudKubeconfig: 'C:\k\cloud-kubeconfig' }
    service:
      phase: registered
      description: Azure cloud node manager
      underLogRunner: true
      args:
        ['--node-name=${nodeName}', '--kubeconfig=${cloudKubeconfig}', --wait-routes=false, --windows-service]
      # Without it, a Node that is not named after the computer is taken for another VM's.
      env: { NODE_NAME: '${nodeName}' }
      logFile: 'C:\var\log\cloud-node-manager\cloud-node-manager.log'
      reads: ['C:\k\cloud-kubeconfig']
      usesProxy: true

  ecr-credential-provider:
    need: expected
    platform: AWS
    without: pulls from ECR need a pull secret
    programs: ['C:\k\ecr-credential-provider.exe']
    configs: { credentialProvider: 'C:\k\credential-provider-config.yaml' }
