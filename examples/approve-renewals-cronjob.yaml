# Approves the certificate renewals of the nodes that winnode joined. It is a fallback for when OpenShift's machine
# approver cannot, as docs/openshift.md explains. These rights are all that `winnode node approve --all` needs.
#
# No winnode image is published. Run `npm pack` in a checkout, build this beside the tarball, and name it below:
#
#   FROM docker.io/library/node:22-slim
#   COPY winnode-*.tgz /tmp/
#   RUN npm install --global /tmp/winnode-*.tgz
#   USER 1000
apiVersion: v1
kind: Namespace
metadata:
  name: winnode
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: approve-renewals
  namespace: winnode
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: winnode-approve-renewals
rules:
  - apiGroups: ['']
    resources: [nodes]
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: winnode-approve-renewals
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: winnode-approve-renewals
subjects:
  - kind: ServiceAccount
    name: approve-renewals
    namespace: winnode
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: approve-renewals
  namespace: winnode
spec:
  # A kubelet waits 15 minutes for an approval before it sends a new request.
  schedule: '*/5 * * * *'
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 240
      template:
        spec:
          serviceAccountName: approve-renewals
          restartPolicy: Never
          nodeSelector:
            kubernetes.io/os: linux
          containers:
            - name: approve
              image: registry.example.com/winnode:0.1.0
              command: [winnode, node, approve, --all]
              resources:
                requests: { cpu: 10m, memory: 128Mi }
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
                seccompProfile: { type: RuntimeDefault }
