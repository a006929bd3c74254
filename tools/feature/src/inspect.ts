import type { Cancellable, Host } from '@winnode/core';
import stateScript from '../../../powershell/feature/feature-state.ps1';
import { errorCatalog } from './errors.js';
import { defaultFeatures } from './spec.js';

export type PendingRebootSign = 'servicing' | 'server-manager' | 'windows-update' | 'file-renames' | 'rename';

/** Get-WindowsFeature's InstallState, or `Unknown` for a name that the host does not have. */
export type InstallState =
  'Installed' | 'InstallPending' | 'Available' | 'Removed' | 'UninstallPending' | 'NotPresent' | 'Unknown';

export interface FeatureState {
  features: { name: string; state: InstallState }[];
  /** The active DNS host name, in full length. */
  hostName: string;
  /** The name that it will have after a reboot. */
  pendingHostName: string;
  /** Differs after each reboot. Null on a host that does not count its boots, until winnode marks one. */
  bootId: string | null;
  pendingReboot: PendingRebootSign[];
  sshdStart: 'auto' | 'demand' | 'disabled' | 'absent';
}

export function inspectFeatures(
  host: Host,
  features: readonly string[] = defaultFeatures,
  { signal }: Cancellable = {},
): Promise<FeatureState> {
  return host.call<FeatureState>({
    scripts: [stateScript],
    function: 'Get-FeatureState',
    args: { Names: features },
    administrator: true,
    errors: errorCatalog,
    signal,
  });
}
