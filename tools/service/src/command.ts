import { hostFlags, hostPositional, withNamedHost } from '@winnode/connect/command';
import { defineCommand, type Command, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };
import type { ControlVerb } from './run-commands.js';

const positionals = { target: hostPositional, name: { describe: "The service's short name" } } as const;

const waitFlags = {
  stableFor: {
    type: 'duration',
    describe: 'How long a started service must stay running',
    defaultText: '3s',
  },
  serviceTimeout: {
    type: 'duration',
    describe: 'How long a service may take to start or stop',
    defaultText: '2m',
  },
} as const;

function waits(args: { stableFor?: number; serviceTimeout?: number }): {
  stableMs?: number;
  waitMs?: number;
} {
  return { stableMs: args.stableFor, waitMs: args.serviceTimeout };
}

const ensure = defineCommand({
  name: 'service ensure',
  summary: 'Create or update a service, and see that it runs',
  details: 'The flags are the whole definition: a setting that you leave out goes back to its default.',
  positionals,
  flags: {
    exe: {
      type: 'string',
      placeholder: 'PATH',
      required: true,
      describe: "The program's full path on the host",
    },
    depends: { type: 'list', placeholder: 'SERVICE', describe: 'A service that must run first' },
    env: { type: 'list', placeholder: 'NAME=VALUE', describe: 'An environment variable, as NAME=value' },
    // Node.js opens any --env-file before winnode starts: it exits 9 on a missing file or -, and obeys NODE_OPTIONS in it.
    envFrom: {
      type: 'string',
      placeholder: 'FILE',
      alias: 'env-file',
      describe: 'A local file of NAME=value lines, for secrets; - is standard input',
    },
    start: {
      type: 'string',
      placeholder: 'WHEN',
      choices: ['auto', 'demand'],
      describe: 'Whether it starts at boot',
      defaultText: 'auto',
    },
    restartAfter: {
      type: 'string',
      placeholder: 'DELAYS',
      describe: 'The delays before restarts after a failure, or never',
      defaultText: '10s,30s,60s',
    },
    allowPort: { type: 'list', describe: 'An inbound TCP port to open in the firewall' },
    description: { type: 'string', placeholder: 'TEXT', describe: "The service's description" },
    logFile: {
      type: 'string',
      placeholder: 'PATH',
      describe: 'Its log on the host, whose end is shown if it fails to start',
    },
    reads: {
      type: 'list',
      placeholder: 'PATH',
      describe: 'A file on the host that it reads at start; a change restarts it',
    },
    ...waitFlags,
    ...hostFlags,
  },
  rest: 'ARG...',
  examples: ["winnode service ensure vm containerd --exe 'C:\\k\\containerd.exe' -- --run-service"],
  changes: true,
  async run(args, context) {
    const { definitionFromFlags, runEnsure } = await import('./run-commands.js');
    const definition = await definitionFromFlags(args, context.rest);
    return withNamedHost(args.target, args, context, (host) =>
      runEnsure(host, [definition], { ...context, ...waits(args) }),
    );
  },
});

const apply = defineCommand({
  name: 'service apply',
  summary: 'Create or update every service in a file that render wrote',
  positionals: {
    target: hostPositional,
    file: { describe: 'The service file, JSON or YAML; - is standard input' },
  },
  flags: { ...waitFlags, ...hostFlags },
  examples: ['winnode service apply Administrator@vm node/services.json'],
  changes: true,
  async run(args, context) {
    const { readServiceFile, runEnsure } = await import('./run-commands.js');
    const definitions = await readServiceFile({ path: args.file });
    return withNamedHost(args.target, args, context, (host) =>
      runEnsure(host, definitions, { ...context, ...waits(args) }),
    );
  },
});

const status = defineCommand({
  name: 'service status',
  summary: "Show a service's state and settings",
  positionals,
  flags: {
    requireRunning: { type: 'boolean', describe: 'Exit with 6 unless the service is running' },
    ...hostFlags,
  },
  examples: [
    'winnode service status Administrator@vm kubelet',
    'winnode service status vm kubelet --require-running',
  ],
  async run(args, context) {
    const { checkServiceName, runStatus } = await import('./run-commands.js');
    checkServiceName(args.name);
    return withNamedHost(args.target, args, context, (host) => runStatus(host, args, context));
  },
});

const logs = defineCommand({
  name: 'logs',
  summary: "Print the log of a node's service",
  details:
    'Secrets of a known shape are masked. --follow goes on after the log is rotated or the connection drops.',
  positionals: {
    target: hostPositional,
    service: {
      describe: 'Such as kubelet, containerd, kube-proxy or flanneld. A part of the name is enough',
    },
  },
  flags: {
    tail: {
      type: 'integer',
      describe: 'How many of the last lines to print',
      defaultText: 'all, or 1000 with --json',
    },
    follow: { type: 'boolean', alias: 'f', describe: 'Go on printing new lines until Ctrl-C' },
    ...hostFlags,
  },
  examples: [
    'winnode logs Administrator@vm kubelet --tail 50',
    'winnode logs -c winnode.yaml win-1 containerd --tail 0 --follow',
  ],
  run: async (args, context) => (await import('./logs/run-logs.js')).runLogs(args, context),
});

function controlCommand(verb: ControlVerb, summary: string): Command {
  return defineCommand({
    name: `service ${verb}`,
    summary,
    positionals,
    flags: { ...waitFlags, ...hostFlags },
    examples: [`winnode service ${verb} Administrator@vm kubelet`],
    changes: true,
    async run(args, context) {
      const { checkServiceName, runControl } = await import('./run-commands.js');
      checkServiceName(args.name);
      return withNamedHost(args.target, args, context, (host) =>
        runControl(host, verb, args.name, { ...context, ...waits(args) }),
      );
    },
  });
}

export const tool: Tool = {
  version: manifest.version,
  groups: { service: 'Create, change and control Windows services' },
  commands: [
    ensure,
    apply,
    status,
    controlCommand('start', 'Start a service, and see that it stays running'),
    controlCommand('stop', 'Stop a service, after those that depend on it'),
    controlCommand('restart', 'Restart a service and those that depend on it'),
    controlCommand('remove', 'Stop and delete a service, with its firewall rule'),
    logs,
  ],
};
