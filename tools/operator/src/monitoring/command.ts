import { defineCommand } from '@winnode/core/cli';
import { namespaceFlag } from '../flags.js';

export const monitoringCommand = defineCommand({
  name: 'operator monitoring',
  summary: "Print the Prometheus operator's monitors and rules for winnode's nodes and operator",
  details: 'A node is scraped once it is bootstrapped with `monitoring: true` in the config.',
  flags: {
    profile: {
      type: 'string',
      choices: ['kubeadm', 'openshift'],
      required: true,
      describe: 'The kind of cluster',
    },
    ...namespaceFlag,
    prometheus: {
      type: 'string',
      placeholder: 'ACCOUNT',
      describe: "Prometheus's service account, as NAMESPACE/NAME, to let it find the targets",
      defaultText: "OpenShift's own, and on kubeadm none",
    },
    nodesOnly: { type: 'boolean', describe: 'Leave out the operator, for a cluster that does not run it' },
    besideWmco: { type: 'boolean', describe: "Leave the series of OpenShift's console to WMCO's rules" },
  },
  examples: ['winnode operator monitoring --profile openshift | kubectl apply -f -'],
  async run(args) {
    const { formatManifests } = await import('../manifests/index.js');
    const objects = (await import('./objects.js')).monitoringManifests(args);
    return { changed: false, data: { objects }, text: formatManifests(objects) };
  },
});
