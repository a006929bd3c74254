# What every node has. README.md in this folder explains the fields.
version: 1

paths:
  installFolder: 'C:\k'
  bootstrapKubeconfig: 'C:\k\bootstrap-kubeconfig'
  kubeconfig: 'C:\k\kubeconfig'
  ca: 'C:\k\bootstrap-ca.crt'
  kubeletCa: 'C:\k\kubelet-ca.crt'
  clientCertificate: 'C:\var\lib\kubelet\pki\kubelet-client-current.pem'
  servingCertificate: 'C:\var\lib\kubelet\pki\kubelet-server-current.pem'
  ctr: 'C:\k\containerd\ctr.exe'
  logRunner: 'C:\k\kube-log-runner.exe'
  registries: 'C:\k\containerd\registries'
  images: 'C:\k\images'
  trustRecord: 'C:\k\imported-cas.json'
  imageRecord: 'C:\k\imported-images.json'
  defenderRecord: 'C:\k\defender-exclusion.json'

folders:
  - { path: 'C:\k', access: private }
  - { path: 'C:\k\containerd', access: private }
  - { path: 'C:\k\containerd\registries', access: private, owned: true, pruned: true }
  - { path: 'C:\k\images', access: private, owned: true, pruned: true }
  # Any user may make a folder in C:\, so each level on the way to one of the node's folders is taken over.
  - { path: 'C:\var', access: protected }
  - { path: 'C:\var\log', access: protected }
  - { path: 'C:\var\lib', access: protected }
  - { path: 'C:\var\lib\kubelet', access: protected }
  - { path: 'C:\var\lib\kubelet\pki', access: private, owned: true }
  - { path: 'C:\var\lib\kubelet\pods', access: volumes }
  # The kubelet runs every FlexVolume driver that it finds in the last of these. Naming another folder
  # would restart the kubelet of every node, and on OpenShift that needs a drain.
  - { path: 'C:\usr', access: protected }
  - { path: 'C:\usr\libexec', access: protected }
  - { path: 'C:\usr\libexec\kubernetes', access: protected }
  - { path: 'C:\usr\libexec\kubernetes\kubelet-plugins', access: protected }
  - { path: 'C:\usr\libexec\kubernetes\kubelet-plugins\volume', access: protected }
  - { path: 'C:\usr\libexec\kubernetes\kubelet-plugins\volume\exec', access: store }
  - { path: 'C:\ProgramData\containerd', access: store }
  # The kubelet looks here for registry credentials, and unlike its own folder this one can be private.
  - { path: 'C:\.docker', access: private }

stateFiles:
  [
    'C:\k\bootstrap-kubeconfig',
    'C:\k\kubeconfig',
    'C:\k\imported-cas.json',
    'C:\k\imported-images.json',
    'C:\k\defender-exclusion.json',
  ]

kubelet:
  apiVersion: kubelet.config.k8s.io/v1beta1
  kind: KubeletConfiguration
  cgroupsPerQOS: false
  enforceNodeAllocatable: []
  resolvConf: ''
  containerRuntimeEndpoint: npipe:////./pipe/containerd-containerd
  rotateCertificates: true
  authentication:
    x509: { clientCAFile: 'C:\k\kubelet-ca.crt' }
  # Windows images are gigabytes, and slow to unpack.
  runtimeRequestTimeout: 10m0s
  systemReserved: { cpu: 500m, memory: 2Gi, ephemeral-storage: 1Gi }

parts:
  containerd:
    need: required
    programs: ['C:\k\containerd\containerd.exe', 'C:\k\containerd\containerd-shim-runhcs-v1.exe']
    configs: { containerd: 'C:\k\containerd\config.toml', logRotation: 'C:\k\rotate-logs.ps1' }
    service:
      phase: join
      description: Container runtime
      args:
        - --config=C:\k\containerd\config.toml
        - --log-file=${logFile}
        - --log-level=info
        - --run-service
      logFile: 'C:\var\log\containerd\containerd.log'
      logGrows: true
      startUpLog: { begins: 'msg="starting containerd"', ends: 'msg="containerd successfully booted' }
      reads: ['C:\k\containerd\config.toml']
      usesProxy: true

  ctr:
    need: optional
    programs: ['C:\k\containerd\ctr.exe']

  kubelet:
    need: required
    programs: ['C:\k\kubelet.exe', 'C:\k\kube-log-runner.exe']
    configs:
      kubelet: 'C:\k\kubelet.conf'
      ca: 'C:\k\bootstrap-ca.crt'
      kubeletCa: 'C:\k\kubelet-ca.crt'
      pullSecret: 'C:\.docker\config.json'
      cloud: 'C:\k\cloud.conf'
    service:
      phase: join
      description: Kubernetes node agent
      underLogRunner: true
      args:
        - --config=C:\k\kubelet.conf
        - --bootstrap-kubeconfig=C:\k\bootstrap-kubeconfig
        - --kubeconfig=C:\k\kubeconfig
        - --cert-dir=C:\var\lib\kubelet\pki
        - --hostname-override=${nodeName}
        - --node-ip=${nodeIp}
        - --node-labels=${nodeLabels}
        - --cloud-provider=${cloudProvider}
        - --cloud-config=${config.cloud}
        - --image-credential-provider-bin-dir=${credentialProviderFolder}
        - --image-credential-provider-config=${config.credentialProvider}
        - --v=${verbosity}
        - --windows-service
        - --windows-priorityclass=ABOVE_NORMAL_PRIORITY_CLASS
      dependsOn: [containerd]
      allowPorts: [10250]
      logFile: 'C:\var\log\kubelet\kubelet.log'
      reads: ['C:\k\kubelet.conf', 'C:\k\cloud.conf', 'C:\k\credential-provider-config.yaml']
      usesProxy: true

  csi-proxy:
    need: optional
    without: CSI drivers cannot mount volumes
    programs: ['C:\k\csi-proxy.exe']
    service:
      phase: join
      description: Storage operations for CSI drivers
      # It empties its own log at this size in MiB, and from then on writes at an offset, so nothing else may.
      args: ['-log_file=${logFile}', -log_file_max_size=100, -logtostderr=false, -windows-service, --v=2]
      logFile: 'C:\var\log\csi-proxy\csi-proxy.log'

  windows_exporter:
    need: optional
    without: the node serves no host metrics
    programs: ['C:\k\windows_exporter.exe']
    configs: { exporter: 'C:\k\windows-exporter-webconfig.yaml' }
    service:
      # It serves the kubelet's certificate, which has been issued by then.
      phase: network
      description: Host metrics for Prometheus
      args:
        - --collectors.enabled=cpu,cpu_info,container,logical_disk,memory,net,os,service,system
        - --web.config.file=C:\k\windows-exporter-webconfig.yaml
        - --log.file=${logFile}
      allowPorts: [9182]
      logFile: 'C:\var\log\windows_exporter\windows_exporter.log'
      logGrows: true
      reads: ['C:\k\windows-exporter-webconfig.yaml']
