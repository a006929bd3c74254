# A cluster made by kubeadm. `winnode network setup` decides which of the parts below its nodes get.
version: 1

cni: { programs: 'C:\opt\cni\bin', configs: 'C:\etc\cni\net.d' }

folders:
  - { path: 'C:\opt', access: protected }
  - { path: 'C:\opt\cni', access: protected }
  - { path: 'C:\opt\cni\bin', access: protected }
  - { path: 'C:\etc', access: protected }
  - { path: 'C:\etc\cni', access: protected }
  # Network plugins put their kubeconfigs here.
  - { path: 'C:\etc\cni\net.d', access: private }

parts:
  # Calico deletes a service named kube-proxy whenever its pod starts.
  winnode-kube-proxy:
    need: required
    when: kubeProxy
    programs: ['C:\k\kube-proxy.exe']
    folders:
      - &networkFolder { path: 'C:\k\network', access: private, owned: true }
      - &networkLogs { path: 'C:\var\log\network', access: protected, owned: true, logs: true }
      # host-local's record of the pod addresses in use.
      - &addresses { path: 'C:\var\lib\cni', access: protected, owned: true }
    service:
      phase: network
      description: Kubernetes service proxy
      underLogRunner: true
      args: ['--config=C:\k\kube-proxy.conf', --windows-service]
      # It reads the kubelet's kubeconfig as it starts.
      dependsOn: [kubelet]
      logFile: 'C:\var\log\kube-proxy\kube-proxy.log'
      usesProxy: true

  flanneld:
    need: required
    when: flanneld
    programs:
      - 'C:\k\flanneld.exe'
      - 'C:\opt\cni\bin\host-local.exe'
      - 'C:\opt\cni\bin\win-bridge.exe'
      - 'C:\opt\cni\bin\win-overlay.exe'
    folders:
      - *networkFolder
      - *networkLogs
      - *addresses
      - { path: 'C:\var\log\flanneld', access: protected, owned: true, logs: true }
