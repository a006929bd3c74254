# For the group winnode: what `winnode network status` reads, and what `winnode network setup` changes.
# Preflight and `status` need only the first role. The second can break the cluster's network, so grant it with care.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: winnode-network-status
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [get, list] }
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames:
      [cluster-info, kubeadm-config, kube-flannel-cfg, kubernetes-services-endpoint, winnode-network]
    verbs: [get]
  - { apiGroups: [apps], resources: [daemonsets], verbs: [list] }
  - { apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list] }
  - { apiGroups: [operator.tigera.io], resources: [installations, tigerastatuses], verbs: [get] }
  - { apiGroups: [projectcalico.org], resources: [ipamconfigurations, ippools], verbs: [get, list] }
  - { apiGroups: [operator.openshift.io], resources: [networks], verbs: [get] }
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, roles, rolebindings]
    resourceNames: ['winnode:kube-proxy', 'winnode:flanneld', winnode-network]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: winnode-network-setup
rules:
  # To define flanneld's role, one must hold its rights.
  - { apiGroups: [''], resources: [nodes], verbs: [watch] }
  # Kubernetes cannot limit `create` by name. `delete` is for taking a refused change back.
  - { apiGroups: [''], resources: [configmaps], verbs: [create] }
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [kube-flannel-cfg, kubernetes-services-endpoint, winnode-network]
    verbs: [patch, delete]
  - { apiGroups: [apps], resources: [daemonsets], resourceNames: [kube-flannel-ds], verbs: [patch] }
  - { apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [create, delete] }
  - { apiGroups: [operator.tigera.io], resources: [installations], verbs: [patch] }
  - { apiGroups: [projectcalico.org], resources: [ipamconfigurations], verbs: [create, patch, delete] }
  - { apiGroups: [projectcalico.org], resources: [ippools], verbs: [patch] }
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, roles, rolebindings]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, roles, rolebindings]
    resourceNames: ['winnode:kube-proxy', 'winnode:flanneld', winnode-network]
    verbs: [patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, roles]
    resourceNames: ['system:node-proxier', 'winnode:flanneld', winnode-network]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: winnode-network-status
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: winnode-network-status }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: winnode }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: winnode-network-setup
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: winnode-network-setup }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: winnode }
