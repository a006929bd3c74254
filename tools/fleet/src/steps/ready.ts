// The end of every change: the Node is as Ready as its cluster's network lets it be, is known to its cloud, and can run a pod.
import { hostLogger } from '@winnode/core';
import { nodeRights, verifyNode, type NodeSummary } from '@winnode/node';
import type { Step, Work } from '../engine/step.js';
import type { Io } from '../session/io.js';
import type { Found } from '../survey/found.js';
import { explainingCloud, waitForCloud } from './cloud.js';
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
    if (work.all.length > 0 || !isSettled) await explainingCloud(work.want, waitForReady(io, work));
    if (work.all.length === 0) await waitForCloud(io, work);
  },

  /** Only now, as a rollback or a cordon would not help: the node gets pods as soon as its cloud takes it. */
  finish: waitForCloud,

  undoInCluster: waitForReady,
  commands: ({ nodeName }, shell) => ({ now: [shell.onCluster('node', 'wait', nodeName)] }),
};

export const verify: Step<unknown, Found> = {
  id: 'verify',
  needs: (context) => (context.verify ? nodeRights.verify : []),

  async apply(io, work) {
    const { verify: isAsked, verifyImage } = io.session.options;
    const image = io.run.entry.verifyImage ?? verifyImage;
    if (!isAsked) return;
    await waitForCloud(io, work);
    await io.step('verify', () =>
      verifyNode(io.cluster, work.want.nodeName, { ...io.options, image, host: io.run.entry.target }),
    );
    hostLogger(io.options.logger, io.run.entry.target).info('A test pod ran, and reached cluster DNS.');
  },
};
