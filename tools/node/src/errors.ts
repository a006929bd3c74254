import { errorCatalog as clusterCatalog } from '@winnode/cluster';
import { errorFactory, ExitCode } from '@winnode/core';

export const errorCatalog = {
  ...clusterCatalog,
  NODE_NOT_FOUND: {
    exitCode: ExitCode.failed,
    cause: 'The cluster has no Node of this name.',
    fix: 'Compare the name with `kubectl get nodes`.',
  },
  NODE_WAIT_TIMEOUT: {
    exitCode: ExitCode.failed,
    cause: 'A Node did not register, turn Ready, report or get initialised by its cloud in time.',
    fix: "Read the kubelet's log on the host. `winnode gather` collects it.",
  },
  CSR_NOT_APPROVED: {
    exitCode: ExitCode.failed,
    cause: "A node's certificate request did not come, or failed a check and was left pending.",
    fix: "If it names an address that is the host's own, add that with --address. If none came, read the kubelet's log.",
  },
  DRAIN_REFUSED: {
    exitCode: ExitCode.failed,
    cause: 'The node has pods that a drain would lose for good, or cannot remove.',
    fix: 'Move those pods yourself, or pass the flags that the message names.',
  },
  DRAIN_TIMEOUT: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'Pods were still on the node at the deadline, often because of a disruption budget.',
    fix: 'Make room for the pods elsewhere or relax the budget, then run the command again. The node stays cordoned.',
  },
  VERIFY_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'The test pod was not scheduled, did not start, or could not use cluster DNS or a ClusterIP.',
    fix: "Check the node's network plugin and kube-proxy, and that it can pull the image.",
  },
  ROLLOUT_BUSY: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'Another upgrade or maintenance run holds the cluster.',
    fix: "Wait for that run or stop it. A dead run's hold ends by itself within 15 seconds.",
  },
  ROLLOUT_LEASE_LOST: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'This run was out of touch with the cluster for so long that another could take over.',
    fix: 'Check that the API server answers and let any other run finish, then run the command again.',
  },
} as const;

export type NodeErrorCode = keyof typeof errorCatalog;

export const nodeError = errorFactory<NodeErrorCode>(errorCatalog);
