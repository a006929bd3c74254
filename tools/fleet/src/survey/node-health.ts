import type { NodeSummary } from '@winnode/node';

/** The reason of the cordon that keeps pods off a new node until it has a network. */
export const joinCordon = 'join';

export function isUp(node: NodeSummary): boolean {
  return node.ready || node.lacksOnlyNetworkPlugin;
}

export function isCordonedByChange({ cordonedFor }: NodeSummary): boolean {
  return cordonedFor !== undefined && cordonedFor !== joinCordon;
}
