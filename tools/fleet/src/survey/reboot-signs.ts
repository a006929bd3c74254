import type { FeatureState } from '@winnode/feature';

/** Why the host owes a reboot. Windows refills its pending renames after most boots, so they ask for nothing. */
export function rebootSigns({ pendingReboot }: FeatureState): FeatureState['pendingReboot'] {
  return pendingReboot.filter((sign) => sign !== 'file-renames');
}
