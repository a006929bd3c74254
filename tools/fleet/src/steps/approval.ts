// Where nobody else approves the kubelet's certificate requests, we do while the inner steps run.
import {
  approveNode,
  approveWhile,
  getNode,
  identityFromFacts,
  nodeRights,
  readJoinRecord,
  recordJoin,
  type NodeIdentity,
} from '@winnode/node';
import { toDo, type Step } from '../engine/step.js';
import { unlessForbidden } from '../session/cluster-access.js';
import type { WantedNode } from '../survey/want.js';
import { getsCredentials } from './credentials.js';

export const approves = ({ spec, canChangeNodes }: WantedNode): boolean => spec.servingCsr && canChangeNodes;

/** What the node's certificates may name. */
function identityOf({ nodeName, facts, entry }: WantedNode): NodeIdentity {
  const identity = identityFromFacts(nodeName, facts);
  return { ...identity, addresses: [...identity.addresses, ...(entry.addresses ?? [])] };
}

export const approval: Step<{ hasPendingRequests: boolean }> = {
  id: 'approval',

  needs: ({ profile, hasJoinToken }) => (profile === 'openshift' && !hasJoinToken ? nodeRights.approve : []),

  async inspect({ cluster, options: { signal } }, want) {
    if (!approves(want) || !want.state.clientCertificate) return { hasPendingRequests: false };
    // Whoever only looks may lack this right, and preflight tells whoever needs it.
    const result = await unlessForbidden(approveNode(cluster, identityOf(want), { signal, dryRun: true }));
    return { hasPendingRequests: result?.decisions.some(({ approved }) => approved) ?? false };
  },

  plan(want, { hasPendingRequests }, earlier) {
    const { node, nodeName } = want;
    const unrecorded = approves(want) && node && !readJoinRecord(node) && !getsCredentials(earlier);
    return [
      ...(hasPendingRequests ? [toDo('approve', nodeName, "approve the node's certificate requests")] : []),
      ...(unrecorded ? [toDo('record', nodeName, "record the node's addresses")] : []),
    ];
  },

  async apply({ cluster, run, options }, { want, earlier }, inner) {
    if (!approves(want)) return inner();
    const identity = identityOf(want);
    // Anyone with the shared bootstrap token could ask in this node's name, so that passes only while we join it.
    const terms = { ...options, host: run.entry.target, rejoin: getsCredentials(earlier) };
    let working: Promise<void> | undefined;
    try {
      await approveWhile(cluster, identity, terms, (signal) => (working = inner(signal)));
    } finally {
      // When the approver fails it stops the work, which must have ended before a rollback begins.
      await working?.catch(() => undefined);
    }
    const node = await getNode(cluster, identity.name, options);
    if (node && !readJoinRecord(node)) await recordJoin(cluster, identity, options);
  },
};
