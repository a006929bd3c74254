import type { FlagArguments } from '@winnode/core/cli';
import { fetchFlags, fleetFlags, nodeFlags } from '../cli/flags.js';

function pick<All extends object, Name extends keyof All>(flags: All, ...names: Name[]): Pick<All, Name> {
  return Object.fromEntries(names.map((name) => [name, flags[name]])) as Pick<All, Name>;
}

/** Those of `bootstrap` that become a field of the config. */
export const initFlags = {
  output: {
    type: 'string',
    alias: 'o',
    placeholder: 'FILE',
    variable: false,
    describe: 'The file to write, or - for standard output',
    defaultText: 'winnode.yaml',
  },
  force: { type: 'boolean', variable: false, describe: 'Replace that file if it exists' },
  ...pick(fleetFlags, 'inventory', 'kubeconfig', 'context', 'extraCa', 'server', 'tokenFile', 'caHash'),
  ...pick(nodeFlags, 'ignition', 'ca', 'label', 'taint'),
  ...pick(fleetFlags, 'nodeApiServer', 'payload'),
  ...fetchFlags,
  ...pick(fleetFlags, 'identity', 'user', 'sshConfig', 'jump', 'knownHosts', 'hostKeyPolicy', 'hostKey'),
  ...pick(fleetFlags, 'passphraseFile', 'passwordFile', 'connectTimeout'),
} as const;

export type InitArguments = { targets: string[] } & FlagArguments<typeof initFlags>;
