# What `upgrade`, `maintain`, `reset`, `gather`, --verify, --replace and a repair that drains need in addition.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: winnode-day-two
rules:
  - apiGroups: ['']
    resources: [nodes]
    verbs: [list, watch, patch, delete]
  - apiGroups: ['']
    resources: [pods, events]
    verbs: [list]
  - apiGroups: ['']
    resources: [pods/eviction]
    verbs: [create]
  # For preflight's warning about a missing network plugin.
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, list]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: winnode-day-two
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: winnode-day-two }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: winnode }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: winnode-day-two
  namespace: kube-system
rules:
  # For maxUnavailable to hold across runs.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [winnode-rollout]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: winnode-day-two
  namespace: kube-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: winnode-day-two }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: winnode }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: winnode-day-two
  namespace: default
rules:
  # For the pod that --verify runs.
  - apiGroups: ['']
    resources: [pods]
    verbs: [create, get, delete]
  # Kubernetes keeps the Events of Nodes in this namespace.
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: winnode-day-two
  namespace: default
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: winnode-day-two }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: winnode }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: winnode-day-two
  namespace: kube-node-lease
rules:
  # A Node's own Lease shows whether its kubelet runs, for --replace and for kubelets 1.32.0 to 1.32.2.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: winnode-day-two
  namespace: kube-node-lease
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: winnode-day-two }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: winnode }
