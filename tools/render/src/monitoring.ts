import type { NodeContext } from './node-context.js';
import type { Part } from './profile.js';

/**
 * Prometheus picks its targets by this label, whose value says whether the cluster signed the exporter's certificate.
 * A kubelet may not set it, so it restarts none, and no node can turn the check of its own certificate off.
 */
export const exporterLabel = 'node-restriction.kubernetes.io/winnode-exporter';

export function monitoringLabels(
  { settings, warn }: NodeContext,
  parts: Part[],
  isSigned: boolean,
): Record<string, string> {
  if (!settings.monitoring) return {};
  if (parts.some(({ configs }) => configs?.exporter))
    return { [exporterLabel]: isSigned ? 'signed' : 'unsigned' };
  warn('Monitoring needs windows_exporter.exe. Add it with `winnode payload fetch --with windows_exporter`.');
  return {};
}
