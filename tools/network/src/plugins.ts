import { examineCalico } from './calico/cluster.js';
import { calicoHostSide } from './calico/node.js';
import { examineFlannel } from './flannel/cluster.js';
import { flannelHostSide, flannelPaths } from './flannel/node.js';
import { examineHybridOverlay } from './hybrid-overlay/cluster.js';
import { hybridOverlayHostSide } from './hybrid-overlay/node.js';
import type { Plugin } from './plugin.js';

/** In the order in which a cluster is asked for them. */
export const plugins: Readonly<Record<'ovn' | 'calico' | 'flannel', Plugin>> = {
  ovn: {
    examine: examineHybridOverlay,
    hostSide: hybridOverlayHostSide,
    hint:
      'Check that the Node has the annotation k8s.ovn.org/hybrid-overlay-node-subnet, and read ' +
      'C:\\var\\log\\hybrid-overlay\\hybrid-overlay.log on the host.',
  },
  calico: {
    examine: examineCalico,
    hostSide: calicoHostSide,
    hint:
      "Describe the node's calico-node-windows pod in the namespace calico-system. " +
      'If it is still pulling its images, run the command again or raise --ready-timeout.',
  },
  flannel: {
    examine: examineFlannel,
    hostSide: flannelHostSide,
    hint: `Check that the Node has a podCIDR, and read ${flannelPaths.log} on the host.`,
  },
};
