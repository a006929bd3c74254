// The end of every change: the Node is as Ready as its cluster's network lets it be, and can run a pod.
import { nodeRights, verifyNode, type NodeSummary } from '@winnode/node';
import type { Step, Work } from '../engine/step.js';
import type { Io } from '../session/io.js';
import type { Found } from '../survey/found.js';
import { waitFor } from './waiting.js';

/** Where winnode sets up the network itself, a node without one has failed. */
function waitForReady(io: Io, work: Work<unknown>): Promise<void> {
  const insists = work.course.mustBeReady || work.want.spec.network;
  return waitFor(io, work, 'wait for Ready', insists ? { networkPluginGraceMs: Infinity } : {});
}

export function describeReadiness(node: NodeSummary | undefined): string {
  return node?.ready ? 'Ready' : `NotReady${node?.lacksOnlyNetworkPlugin ? ' (no network plugin)' : ''}`;
}

export const ready: Step = {
  id: 'ready',

  async apply(io, work) {
    const { node, spec } = work.want;
    const isSettled = node && (node.ready || (node.lacksOnlyNetworkPlugin && !spec.network));
    if (work.all.length > 0 || !isSettled) await waitForReady(io, work);
  },

  undoInCluster: waitForReady,
  commands: ({ nodeName }, shell) => ({ now: [shell.onCluster('node', 'wait', nodeName)] }),
};

export const verify: Step<unknown, Found> = {
  id: 'verify',
  needs: (context) => (context.verify ? nodeRights.verify : []),

  async apply(io, { want }) {
    const { verify: isAsked, verifyImage: image } = io.session.options;
    if (isAsked)
      await io.step('verify', () =>
        verifyNode(io.cluster, want.nodeName, { ...io.options, image, host: io.run.entry.target }),
      );
  },
};
