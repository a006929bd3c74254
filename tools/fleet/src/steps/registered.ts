// The Node object, which the kubelet makes for itself.
import { deleteNode } from '@winnode/node';
import type { Leaving } from '../engine/removal.js';
import type { Step } from '../engine/step.js';
import { unlessGone } from '../session/cluster-access.js';
import { getsCredentials } from './credentials.js';
import { outdatedReport, waitFor } from './waiting.js';

export const registered: Step = {
  id: 'registered',

  plan: ({ node, nodeName }, _, earlier) =>
    node || getsCredentials(earlier)
      ? []
      : [{ action: 'register', subject: nodeName, text: `join as ${nodeName}`, fault: true }],

  apply: async (io, work) =>
    waitFor(io, work, 'register', {
      until: 'registered',
      kubeletVersion: work.want.spec.kubeletVersion,
      reportedSince: await outdatedReport(io, work),
    }),

  undoInCluster: async (io, work) =>
    waitFor(io, work, 'register', { until: 'registered', reportedSince: await outdatedReport(io, work) }),

  commands: ({ nodeName, nodeIp, servingCsr }, shell) => ({
    now: [
      ...(servingCsr ? [shell.onCluster('node', 'approve', nodeName, '--address', nodeIp)] : []),
      shell.onCluster('node', 'wait', nodeName, '--for', 'registered'),
    ],
  }),
};

export const removeNode: Step<unknown, Pick<Leaving, 'node' | 'nodeName'>> = {
  id: 'registered',

  plan: ({ node, nodeName }) =>
    node
      ? [{ action: 'delete', subject: nodeName, text: `delete the Node ${nodeName}`, disrupts: true }]
      : [],

  async apply(io, { want }) {
    if (want.node) await unlessGone(io, () => deleteNode(io.cluster, want.nodeName, io.options));
  },
};
