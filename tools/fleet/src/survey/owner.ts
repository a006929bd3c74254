import type { NodeSummary } from '@winnode/node';
import { fleetError } from '../errors.js';
import { wmcoDaemon, type Identity } from './found.js';

export type Owner = 'nobody' | 'winnode' | 'wmco' | 'another-installer';

/** Whose a machine is. Give what is known of it: its host, its own Node, or both. */
export function ownerOf(host: Identity | undefined, node: NodeSummary | undefined): Owner {
  const services = host?.services ?? [];
  if (node?.managedByWmco || services.some(({ name }) => name === wmcoDaemon)) return 'wmco';
  if (host?.state.hasRecordFile || services.some(({ managed }) => managed)) return 'winnode';
  // Others install a kubelet under the same names, so the names alone prove nothing.
  const isOfAnotherSystem = Boolean(node?.operatingSystem) && node?.operatingSystem !== 'windows';
  return services.length > 0 || isOfAnotherSystem ? 'another-installer' : 'nobody';
}

export function refuseWmcoNode(host: Identity | undefined, node: NodeSummary | undefined): void {
  if (ownerOf(host, node) !== 'wmco') return;
  throw fleetError(
    'MANAGED_BY_WMCO',
    `WMCO manages ${host ? 'this node' : `the Node ${node?.name}`}, so winnode left it alone.`,
  );
}

/** Only a Windows worker's Node is ever deleted on the strength of its name. */
export function refuseForeignNode(node: NodeSummary): void {
  refuseWmcoNode(undefined, node);
  if (ownerOf(undefined, node) !== 'another-installer') return;
  throw fleetError('NODE_NAME_TAKEN', `The Node ${node.name} is a ${node.operatingSystem} machine's.`, {
    hint: 'Check the node name.',
  });
}
