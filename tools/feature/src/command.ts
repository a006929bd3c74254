import { hostFlags, hostPositional, withNamedHost } from '@winnode/connect/command';
import { defineCommand, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };

const rebootTimeout = {
  type: 'duration',
  describe: 'How long one reboot may take',
  defaultText: '15m',
} as const;

const feature = defineCommand({
  name: 'feature',
  summary: 'Install Windows features and set the host name, with one reboot',
  positionals: {
    target: hostPositional,
    name: { describe: 'Features to install; the default is Containers', optional: true, variadic: true },
  },
  flags: {
    hostname: { type: 'string', describe: 'Rename the host' },
    noReboot: { type: 'boolean', describe: 'Do not reboot; exit 5 if a reboot is owed' },
    rebootTimeout,
    ...hostFlags,
  },
  examples: [
    'winnode feature Administrator@vm',
    'winnode feature vm Containers --hostname win-1 --no-reboot',
  ],
  changes: true,
  async run(args, context) {
    const { checkFeatureSpec, runFeature } = await import('./run-commands.js');
    const features = args.name.length > 0 ? args.name : undefined;
    const spec = { features, hostName: args.hostname, reboot: !args.noReboot };
    checkFeatureSpec(spec);
    return withNamedHost(args.target, args, context, (host) =>
      runFeature(host, spec, { ...context, rebootTimeoutMs: args.rebootTimeout }),
    );
  },
});

const reboot = defineCommand({
  name: 'reboot',
  summary: 'Reboot a host and wait until the new boot is proven',
  positionals: { target: hostPositional },
  flags: { rebootTimeout, ...hostFlags },
  examples: ['winnode reboot Administrator@vm'],
  changes: true,
  async run(args, context) {
    const { runReboot } = await import('./run-commands.js');
    return withNamedHost(args.target, args, context, (host) =>
      runReboot(host, { ...context, rebootTimeoutMs: args.rebootTimeout }),
    );
  },
});

export const tool: Tool = { version: manifest.version, commands: [feature, reboot] };
