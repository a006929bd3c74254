// Names the versions that a payload moves a node between. The files do the moving.
import coerce from 'semver/functions/coerce.js';
import compare from 'semver/functions/compare.js';
import type { Step } from '../engine/step.js';
import type { Found } from '../survey/found.js';

const components = ['kubernetes', 'containerd'] as const;

/** Orders by the three numbers, and puts a pre-release before its release. Build metadata does not count. */
function compareVersions(one: string, other: string): number {
  const read = (version: string): string => coerce(version, { includePrerelease: true })?.version ?? '0.0.0';
  return compare(read(one), read(other));
}

/** Until an upgrade is finished, the node counts as having its previous versions. Otherwise the Node knows best. */
export function versionsBefore({ state: { record, previousRecord }, node }: Found): {
  kubernetes?: string;
  containerd?: string;
} {
  const recorded = (previousRecord ?? record)?.payload.components;
  return previousRecord || !node?.kubeletVersion
    ? { ...recorded }
    : { ...recorded, kubernetes: node.kubeletVersion };
}

export const versions: Step = {
  id: 'versions',

  plan(want) {
    if (!want.node && !want.state.clientCertificate) return [];
    const [had, wanted] = [versionsBefore(want), want.components];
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
