// Names the versions that a payload moves a node between. The files do the moving.
import type { Step } from '../engine/step.js';

const components = ['kubernetes', 'containerd'] as const;

/** Orders by the three numbers, and puts a pre-release before its release. Build metadata does not count. */
function compareVersions(one: string, other: string): number {
  const [first = '', second = ''] = [one, other].map((version) =>
    version.replace(/^v|\+.*/g, '').replace(/^[\d.]+$/, '$&-z'),
  );
  return first.localeCompare(second, 'en', { numeric: true });
}

export const versions: Step = {
  id: 'versions',

  plan({ state, node, components: wanted }) {
    if (!node && !state.clientCertificate) return [];
    // Until an upgrade is finished, the node counts as having its previous versions.
    const recorded = (state.previousRecord ?? state.record)?.payload.components;
    const had = recorded ?? { kubernetes: node?.kubeletVersion, containerd: undefined };
    return components.flatMap((subject) => {
      const [from, to] = [had[subject], wanted[subject]];
      const order = from ? compareVersions(to, from) : 0;
      if (order === 0) return [];
      const action = order > 0 ? 'upgrade' : 'downgrade';
      const reason = `the node has ${subject} ${from}, and the payload ${to}`;
      return { action, subject, text: `${action} ${subject} from ${from} to ${to}`, reason };
    });
  },
};
