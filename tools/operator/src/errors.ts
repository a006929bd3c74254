import { errorFactory, ExitCode } from '@winnode/core';

export const errorCatalog = {
  CHANGE_HELD: {
    exitCode: ExitCode.failed,
    cause: 'The operator does not try a change, as it was rolled back on a node, or the host is paused.',
    fix: 'Correct the config or the payload. To try the same input again, delete the ConfigMap winnode-hold.',
  },
  HOST_UNREACHED: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'The operator could not log in to a host. It tries again, with growing pauses.',
    fix: "Check the host's address and sshd, and that it takes the operator's key.",
  },
  LISTEN_FAILED: {
    exitCode: ExitCode.badInput,
    cause: 'The operator cannot serve its health checks and metrics at that address.',
    fix: 'Give --metrics-address a free HOST:PORT of this machine.',
  },
} as const;

export type OperatorErrorCode = keyof typeof errorCatalog;

export const operatorError = errorFactory<OperatorErrorCode>(errorCatalog);
