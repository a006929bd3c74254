import { errorFactory, ExitCode } from '@winnode/core';

export const errorCatalog = {
  CERTIFICATE_OUT_OF_DATE: {
    exitCode: ExitCode.badInput,
    cause: 'A CA or client certificate has expired or is not valid yet.',
    fix: "Check this machine's clock. If it is right, get the cluster's current certificate.",
  },
  KEY_MISMATCH: {
    exitCode: ExitCode.badInput,
    cause: 'A private key does not belong to the certificate given with it.',
    fix: 'Give the two files of one pair, such as ca.crt and ca.key in /etc/kubernetes/pki.',
  },
  DISCOVERY_UNAVAILABLE: {
    exitCode: ExitCode.failed,
    cause: 'The server does not publish the ConfigMap kube-public/cluster-info, as a kubeadm cluster does.',
    fix: "Check --server. If the cluster has no public cluster-info, give its CA's file or a kubeconfig.",
  },
  DISCOVERY_TOKEN_REFUSED: {
    exitCode: ExitCode.refused,
    cause: 'cluster-info has no valid signature for the token: it is unknown, expired or mistyped.',
    fix: 'Make a new one on a control plane node: kubeadm token create --print-join-command',
  },
  DISCOVERY_UNTRUSTED: {
    exitCode: ExitCode.refused,
    cause: "The server's CA does not have the pinned hash, or its answer changed once TLS was verified.",
    fix: 'Check --server, and compare --ca-hash with the output of: kubeadm token create --print-join-command',
  },
  TOKEN_ID_TAKEN: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: "A bootstrap token that is not winnode's for this node has the id that the node's name gives.",
    fix: 'Run the command again once that token is gone, or join with a token of your own.',
  },
  SECRET_UNUSABLE: {
    exitCode: ExitCode.failed,
    cause: "A Secret is missing, or holds no service account's token.",
    fix: 'Name a Secret of the type kubernetes.io/service-account-token, as NAMESPACE/NAME.',
  },
} as const;

export type KubeconfigErrorCode = keyof typeof errorCatalog;

export const kubeconfigError = errorFactory<KubeconfigErrorCode>(errorCatalog);
