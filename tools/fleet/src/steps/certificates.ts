// The certificates that the kubelet asks for. Where nobody else approves them, we do while the inner steps run.
import { resumeAfterDrop, sleep, withDeadline } from '@winnode/core';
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
import { has, toDo, type Step } from '../engine/step.js';
import { unlessForbidden } from '../session/cluster-access.js';
import type { Io } from '../session/io.js';
import { certificatesDue } from '../survey/certificates.js';
import { inspectNodeState } from '../survey/node-state.js';
import type { WantedNode } from '../survey/want.js';
import { readyTimeoutOf } from './waiting.js';

const approves = ({ spec, canChangeNodes }: WantedNode): boolean => spec.servingCsr && canChangeNodes;

/** What the node's certificates may name. */
function identityOf({ nodeName, facts, entry }: WantedNode): NodeIdentity {
  const identity = identityFromFacts(nodeName, facts);
  return { ...identity, addresses: [...identity.addresses, ...(entry.addresses ?? [])] };
}

function waitForCertificates(io: Io, want: WantedNode, parent: AbortSignal): Promise<void> {
  const deadline = {
    timeoutMs: readyTimeoutOf(io),
    what: "The kubelet's certificate request",
    signal: parent,
  };
  return withDeadline(deadline, async (signal) => {
    for (;;) {
      const state = await resumeAfterDrop(io.host, { signal }, () => inspectNodeState(io.host, { signal }));
      if (certificatesDue(state, { serving: approves(want) }, Date.now()).length === 0) return;
      await sleep(1000, signal);
    }
  });
}

export const certificates: Step<{ hasPendingRequests: boolean }> = {
  id: 'certificates',

  needs: ({ profile, hasJoinToken }) => (profile === 'openshift' && !hasJoinToken ? nodeRights.approve : []),

  async inspect({ cluster, options: { signal } }, want) {
    if (!approves(want) || !want.state.clientCertificate) return { hasPendingRequests: false };
    // Whoever only looks may lack this right, and preflight tells whoever needs it.
    const result = await unlessForbidden(approveNode(cluster, identityOf(want), { signal, dryRun: true }));
    return { hasPendingRequests: result?.decisions.some(({ approved }) => approved) ?? false };
  },

  plan(want, { hasPendingRequests }, earlier) {
    const { node, nodeName, state, now } = want;
    const due = node ? certificatesDue(state, { serving: approves(want) }, now) : [];
    const unrecorded =
      approves(want) && node && !readJoinRecord(node) && !has(earlier, 'credentials', 'join', 'move');
    return [
      ...(hasPendingRequests ? [toDo('approve', nodeName, "approve the node's certificate requests")] : []),
      ...due.map(({ reason }) => ({
        action: 'renew',
        subject: nodeName,
        text: `get a new certificate: ${reason}`,
        reason,
        fault: true,
      })),
      ...(unrecorded ? [toDo('record', nodeName, "record the node's addresses")] : []),
    ];
  },

  async apply(io, { want, earlier }, inner) {
    const { cluster, options } = io;
    const register = async (signal: AbortSignal): Promise<void> => {
      await inner(signal);
      if (certificatesDue(want.state, { serving: approves(want) }, want.now).length > 0)
        await io.step('certificates', () => waitForCertificates(io, want, signal));
    };
    if (!approves(want)) return register(options.signal);

    const identity = identityOf(want);
    // Anyone with the shared bootstrap token could ask in this node's name, so that passes only while we join it.
    const approval = {
      ...options,
      host: io.run.entry.target,
      rejoin: has(earlier, 'credentials', 'join', 'move'),
    };
    let registering: Promise<void> | undefined;
    try {
      await approveWhile(cluster, identity, approval, (signal) => (registering = register(signal)));
    } finally {
      // When the approver fails it stops the work, which must have ended before a rollback begins.
      await registering?.catch(() => undefined);
    }
    const node = await getNode(cluster, identity.name, options);
    if (node && !readJoinRecord(node)) await recordJoin(cluster, identity, options);
  },
};
