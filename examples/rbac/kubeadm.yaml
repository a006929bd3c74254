# The least that `winnode bootstrap`, `preflight` and `status` need on a kubeadm cluster, for the group winnode.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: winnode-join
rules:
  # The other Nodes show which cloud the cluster is on.
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get, list]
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
  namespace: kube-system
rules:
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [kubelet-config, kubeadm-config]
    verbs: [get]
  # Only where the Linux nodes use a DNS cache of their own.
  - apiGroups: ['']
    resources: [services]
    resourceNames: [kube-dns, coredns]
    verbs: [get]
  # To mint a bootstrap token and delete it again. No Secret can be read or listed.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: winnode-join
  namespace: kube-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: winnode-join }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: winnode }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: winnode-join
  namespace: kube-public
rules:
  - apiGroups: ['']
    resources: [configmaps]
    resourceNames: [cluster-info]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: winnode-join
  namespace: kube-public
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: winnode-join }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: winnode }
