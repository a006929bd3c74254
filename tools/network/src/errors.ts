import { errorFactory, ExitCode } from '@winnode/core';

export const errorCatalog = {
  NETWORK_UNSUPPORTED: {
    exitCode: ExitCode.failed,
    cause: "The cluster's pod network cannot be made ready for Windows without a decision of yours.",
    fix: 'Run `winnode network status`, which names the choices.',
  },
  NETWORK_REFUSED: {
    exitCode: ExitCode.failed,
    cause: "The cluster's network plugin refused a change, or did not take it up in time.",
    fix: "The message holds the plugin's own words. Mend that, then run `winnode network setup` again.",
  },
  OVERLAY_MISSING: {
    exitCode: ExitCode.failed,
    cause: 'The network plugin does not keep running on the host, or did not make its HNS network in time.',
    fix: "Read the plugin's log on the host, which the hint names and `winnode gather` collects.",
  },
} as const;

export type NetworkErrorCode = keyof typeof errorCatalog;

export const networkError = errorFactory<NetworkErrorCode>(errorCatalog);
