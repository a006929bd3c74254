import { defineCommand, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };
import { hostFlags, hostPositional, manyHostFlags } from './hosts/flags.js';

export { fleetExitCode } from './hosts/exit-code.js';
export {
  choosesByFlag,
  hostFlags,
  hostPositional,
  manyHostFlags,
  type HostArguments,
} from './hosts/flags.js';
export { withNamedHost, withNamedHosts } from './hosts/with-hosts.js';
export { sshFlags, sshOptionsFrom, targetPositional, withHost, type SshArguments } from './ssh-flags.js';

const connect = defineCommand({
  name: 'connect',
  summary: "Wait for a login and print the host's facts",
  positionals: { target: hostPositional },
  flags: {
    ...hostFlags,
    cloud: {
      type: 'string',
      describe: "Also ask this cloud's metadata service for the node's name",
      choices: ['aws', 'gcp', 'azure', 'vsphere'],
    },
  },
  examples: [
    'winnode connect Administrator@vm -i ~/.ssh/id_ed25519',
    'winnode connect Administrator@vm -J me@bastion --timeout 10m --json',
  ],
  run: async (args, context) => (await import('./run-connect.js')).runConnect(args.target, args, context),
});

const exec = defineCommand({
  name: 'exec',
  summary: 'Run PowerShell on hosts, and pass on its output and exit code',
  details:
    'An exit code outside 0 to 255 becomes 1. With --json, the first 16 MiB of each stream are captured. ' +
    'The script is never run a second time: if the connection drops, its outcome is unknown. ' +
    'On several hosts, each line starts with its host, and a script that fails on any of them gives exit code 1.',
  positionals: { target: { ...hostPositional, optional: true, variadic: true } },
  flags: {
    // WINNODE_FILE is ignition's, and WINNODE_STOP_ON_ERROR is maintain's.
    file: {
      type: 'string',
      placeholder: 'SCRIPT',
      variable: false,
      describe: 'A local script to run in place of POWERSHELL, or - for standard input',
    },
    stopOnError: {
      type: 'boolean',
      variable: false,
      describe: 'End the script at its first error or failed program, and start no further host',
    },
    lf: { type: 'boolean', describe: 'End lines with LF in place of CRLF' },
    ...manyHostFlags,
  },
  rest: 'POWERSHELL',
  changes: true,
  timeoutPerHost: true,
  examples: [
    "winnode exec Administrator@vm -- 'Get-Service sshd'",
    'winnode exec -c winnode.yaml --all -- hostname',
    'winnode exec -c winnode.yaml --group web --file fix.ps1 --stop-on-error',
  ],
  run: async (args, context) => (await import('./exec/run-exec.js')).runExec(args, context),
});

const userdata = defineCommand({
  name: 'userdata',
  summary: 'Print the first-boot script that installs sshd and a key',
  details: 'With no --cloud, paste it into an elevated PowerShell. It is safe to run again.',
  flags: {
    publicKey: {
      type: 'string',
      placeholder: 'FILE',
      describe: 'A file of public keys, one on a line',
      required: true,
    },
    cloud: {
      type: 'string',
      describe: "Wrap it as this cloud's first boot needs",
      choices: ['aws', 'gcp', 'azure', 'vsphere'],
    },
  },
  examples: [
    'winnode userdata --public-key ~/.ssh/id_ed25519.pub',
    'winnode userdata --public-key ~/.ssh/id_ed25519.pub --cloud aws',
  ],
  async run({ publicKey, cloud }) {
    const text = await (await import('./keys/user-data.js')).userData({ path: publicKey }, { cloud });
    return { changed: false, data: { userData: text }, text };
  },
});

export const tool: Tool = { version: manifest.version, commands: [connect, exec, userdata] };
