// With --replace, the Node of a former machine gives up its name.
import { apiPath, type KubeLease } from '@winnode/cluster';
import { sleep } from '@winnode/core';
import { deleteNode, getNode, nodeRights } from '@winnode/node';
import type { Step } from '../engine/step.js';
import { fleetError } from '../errors.js';
import { unlessForbidden } from '../session/cluster-access.js';
import type { Io } from '../session/io.js';
import { readyTimeoutOf } from './waiting.js';

// The control plane notices a silent kubelet after 40 to 50 seconds, unless it is set otherwise.
const longestWaitMs = 120_000;

/** Undefined once the control plane has found the Node silent. Otherwise it changes whenever the kubelet reports. */
async function lastSignOfLife({ cluster, options }: Io, name: string): Promise<string | undefined> {
  const node = await getNode(cluster, name, options);
  if (!node?.conditions.some(({ type, status }) => type === 'Ready' && status !== 'Unknown'))
    return undefined;
  const path = apiPath`/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${name}`;
  const lease = await unlessForbidden(cluster.get<KubeLease>(path, { signal: options.signal }));
  return `${node.heartbeat} ${lease?.spec?.renewTime}`;
}

async function waitForSilence(io: Io, name: string): Promise<void> {
  const deadline = performance.now() + Math.min(longestWaitMs, readyTimeoutOf(io));
  const first = await lastSignOfLife(io, name);
  for (let sign = first; sign !== undefined; sign = await lastSignOfLife(io, name)) {
    if (sign !== first || performance.now() > deadline) {
      throw fleetError(
        'NODE_NAME_TAKEN',
        `The Node ${name} goes on reporting, so its machine is still running.`,
        {
          hint: 'Check the node name. To hand the name over, run winnode reset on that machine or shut it down.',
        },
      );
    }
    await sleep(1000, io.options.signal);
  }
}

export const replace: Step = {
  id: 'replace',
  needs: (context) => (context.replace ? nodeRights.delete : []),

  plan: ({ namesake, nodeName }) =>
    namesake
      ? [{ action: 'delete', subject: nodeName, text: `delete the former machine's Node ${nodeName}` }]
      : [],

  async stage(io, { want }) {
    if (want.namesake)
      await io.step('wait for the former machine to fall silent', () => waitForSilence(io, want.nodeName));
  },

  async apply({ cluster, options }, { want }) {
    if (want.namesake) await deleteNode(cluster, want.nodeName, options);
  },
};
