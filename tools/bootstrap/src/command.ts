import { defineCommand, type Command, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };
import {
  checkFlags,
  downgradeFlag,
  evictionFlags,
  limitFlag,
  fetchFlags,
  fleetFlags,
  networkSetupFlag,
  nodeFlags,
  replaceFlag,
  rolloutFlags,
  targets,
} from './cli/flags.js';
import { initFlags } from './init/flags.js';

const onHosts = { positionals: targets, timeoutPerHost: true, advises: true } as const;
const load = (): Promise<typeof import('./cli/run-commands.js')> => import('./cli/run-commands.js');

const init: Command = defineCommand({
  name: 'init',
  summary: 'Write a commented winnode.yaml for a cluster and its hosts',
  details:
    'It reads the cluster and logs in to no host. The file names keys, passwords and tokens by their paths, and holds no secret.',
  positionals: {
    targets: {
      ...targets.targets,
      describe:
        '[user@]host[:port], or an alias from the SSH config. With an inventory, it picks from its hosts',
    },
  },
  flags: initFlags,
  advises: true,
  changes: true,
  examples: [
    'winnode init Administrator@vm1 Administrator@vm2 --kubeconfig admin.conf',
    'winnode init --inventory hosts.ini -o -',
  ],
  run: async (args, context) => (await import('./init/run-init.js')).runInit(args, context),
});

const bootstrap: Command = defineCommand({
  ...onHosts,
  name: 'bootstrap',
  summary: 'Join Windows hosts to a cluster, or repair them',
  details:
    'It runs preflight, copies the payload, installs the Containers feature through its reboot, starts the services and waits for the Node. ' +
    'Nodes that already work are changed in turn, and rolled back if they fail. A finished host is left as it is, and an interrupted run is finished by running it again.',
  flags: {
    ...fleetFlags,
    ...nodeFlags,
    ...fetchFlags,
    ...checkFlags,
    ...replaceFlag,
    ...downgradeFlag,
    ...networkSetupFlag,
    ...rolloutFlags,
  },
  changes: true,
  confirms: true,
  examples: [
    'winnode bootstrap Administrator@vm --kubeconfig admin.conf --setup-network --verify',
    'winnode bootstrap Administrator@vm --kubeconfig admin.conf --payload ./payload',
    'winnode bootstrap Administrator@vm --server cp:6443 --token-file token --ca-hash sha256:HEX',
    'winnode bootstrap -c winnode.yaml --dry-run',
  ],
  run: async (args, context) =>
    (await load()).runBootstrap({ command: bootstrap, gatherCommand: gather, args, context }),
});

const preflight: Command = defineCommand({
  ...onHosts,
  name: 'preflight',
  summary: 'Check hosts, the cluster and the network between them',
  details: 'It lists the warnings and the errors. With -v, it also lists the checks that passed.',
  flags: { ...fleetFlags, ...nodeFlags, ...checkFlags, ...replaceFlag },
  examples: ['winnode preflight Administrator@vm --kubeconfig admin.conf --skip disk'],
  run: async (args, context) =>
    (await load()).runPreflight({ command: preflight, gatherCommand: gather, args, context }),
});

const status: Command = defineCommand({
  ...onHosts,
  name: 'status',
  summary: 'Say whether each host is Done, Drifted, Degraded, NotJoined or Unreachable',
  details:
    'It exits with 6 unless every host is Done. With no payload, a host is compared with the one that it got last. ' +
    'With no host or group named, it also names the Windows Nodes that no host accounts for.',
  flags: { ...fleetFlags, ...nodeFlags },
  examples: ['winnode status -c winnode.yaml', 'winnode status --group gpu'],
  run: async (args, context) =>
    (await load()).runStatus({ command: status, gatherCommand: gather, args, context }),
});

const upgrade: Command = defineCommand({
  ...onHosts,
  name: 'upgrade',
  summary: 'Roll a new payload or config over nodes, with rollback',
  details:
    'It stages the files, then swaps and restarts each node in turn, after a drain if pods would be disturbed. One that does not come back is restored, and ends the rollout.',
  flags: { ...fleetFlags, ...nodeFlags, ...fetchFlags, ...checkFlags, ...rolloutFlags },
  changes: true,
  examples: ['winnode upgrade -c winnode.yaml --payload ./payload-1.34 --verify'],
  run: async (args, context) =>
    (await load()).runUpgrade({ command: upgrade, gatherCommand: gather, args, context }),
});

const maintain: Command = defineCommand({
  ...onHosts,
  name: 'maintain',
  summary: 'Drain, patch and reboot nodes in turn',
  flags: {
    run: {
      type: 'string',
      placeholder: 'FILE',
      describe: 'A PowerShell script to run as SYSTEM before the reboot',
    },
    stopOnError: { type: 'boolean', describe: 'End that script at its first error, and fail the node' },
    ifPending: { type: 'boolean', describe: 'Leave alone the hosts that owe no reboot' },
    resume: {
      type: 'boolean',
      variable: false,
      describe: 'Act only on the hosts that an earlier run on this machine did not finish',
    },
    ...fleetFlags,
    ...rolloutFlags,
  },
  changes: true,
  examples: [
    'winnode maintain -c winnode.yaml --run install-updates.ps1',
    'winnode maintain -c winnode.yaml --run install-updates.ps1 --resume',
    'winnode maintain -c winnode.yaml --if-pending',
  ],
  run: async (args, context) =>
    (await load()).runMaintain({ command: maintain, gatherCommand: gather, args, context }),
});

const reset: Command = defineCommand({
  ...onHosts,
  name: 'reset',
  summary: 'Take hosts out of the cluster, and remove what winnode made',
  flags: {
    ...fleetFlags,
    ...limitFlag,
    ...evictionFlags,
    force: {
      type: 'boolean',
      describe: 'Go on when the cluster or the host is gone, or pods refuse to leave',
    },
  },
  changes: true,
  confirms: true,
  examples: [
    'winnode reset Administrator@vm --kubeconfig admin.conf',
    'winnode reset vm --node-name win-1 --force --yes',
  ],
  run: async (args, context) =>
    (await load()).runReset({ command: reset, gatherCommand: gather, args, context }),
});

const gather: Command = defineCommand({
  ...onHosts,
  name: 'gather',
  summary: 'Collect logs and state into one archive, without secrets',
  flags: {
    output: {
      type: 'string',
      placeholder: 'FILE',
      alias: 'o',
      describe: 'The archive to write',
      defaultText: 'winnode-gather-TIME.tar.gz',
    },
    ...fleetFlags,
    ...nodeFlags,
  },
  examples: ['winnode gather Administrator@vm --kubeconfig admin.conf -o bundle.tar.gz'],
  run: async (args, context) =>
    (await load()).runGather({ command: gather, gatherCommand: gather, args, context }),
});

export const tool: Tool = {
  version: manifest.version,
  commands: [init, bootstrap, preflight, status, upgrade, maintain, reset, gather],
};
