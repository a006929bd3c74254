# The least that `winnode bootstrap`, `preflight` and `status` need on OpenShift, for the group winnode.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: winnode-join
rules:
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list, patch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [windows-machine-config-operator]
    verbs: [list]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests/approval]
    verbs: [update]
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kube-apiserver-client-kubelet, kubernetes.io/kubelet-serving]
    verbs: [approve]
  - apiGroups: [config.openshift.io]
    resources: [infrastructures, proxies]
    resourceNames: [cluster]
    verbs: [get]
  - apiGroups: [config.openshift.io]
    resources: [imagedigestmirrorsets, imagetagmirrorsets]
    verbs: [list]
  - apiGroups: [operator.openshift.io]
    resources: [imagecontentsourcepolicies]
    verbs: [list]
  - apiGroups: [operator.openshift.io]
    resources: [networks]
    resourceNames: [cluster]
    verbs: [get]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [controllerconfigs]
    resourceNames: [machine-config-controller]
    verbs: [get]
  # With --ignition, the rest of this file is not needed.
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    resourceNames: [worker]
    verbs: [get]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigs]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: winnode-join
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: winnode-join }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: winnode }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: winnode-join
  namespace: openshift-machine-config-operator
rules:
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [node-bootstrapper-token]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: winnode-join
  namespace: openshift-machine-config-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: winnode-join }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: winnode }
