// A cordon of winnode's own. The engine lifts it once the node is healthy.
import { cordonNode } from '@winnode/node';
import { has, toDo, type Step } from '../engine/step.js';
import { unlessForbidden } from '../session/cluster-access.js';
import { isEstablished } from '../survey/found.js';
import { joinCordon } from '../survey/node-health.js';

export const cordon: Step = {
  id: 'cordon',

  plan: ({ node, nodeName, canChangeNodes }) =>
    canChangeNodes && node?.cordonedFor
      ? [
          {
            ...toDo('uncordon', nodeName, `uncordon the node after an unfinished ${node.cordonedFor}`),
            fault: true,
          },
        ]
      : [],

  /** A new node turns Ready before its kube-proxy runs, and must get no pods until then. */
  async apply({ cluster, options }, { want, all }) {
    // A join token and the least-rights role may not cordon, and may still join a node.
    if (has(all, 'network') && !isEstablished(want) && want.canChangeNodes)
      await unlessForbidden(cordonNode(cluster, want.nodeName, { ...options, reason: joinCordon }));
  },
};
