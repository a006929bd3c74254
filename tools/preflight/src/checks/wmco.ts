import { ok, warning, type Check } from './check.js';

export const wmcoCheck: Check = {
  name: 'wmco',
  summary: 'WMCO, which expects every Windows Node to be its own, does not run in the cluster',
  run({ neighbours }) {
    if (neighbours?.runsWmco === undefined) return undefined;
    if (!neighbours.runsWmco) return ok('WMCO does not run in this cluster.');
    return warning(
      'WMCO runs in this cluster, and its updates stop at the first Windows Node that is not its own. Its nodes may then miss a new kubelet CA, mirrors, trusted CAs or metrics certificate.',
      'Let one of the two manage all Windows nodes. See docs/openshift.md.',
    );
  },
};
