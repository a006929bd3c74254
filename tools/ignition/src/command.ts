import { defineCommand, networkFlags, networkOptionsFrom, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };

const ignition = defineCommand({
  name: 'ignition',
  summary: 'List the files of an Ignition config, or print one',
  details:
    'Includes are fetched and merged, so a pointer config shows what the Machine Config Server serves.',
  positionals: { source: { describe: 'A file, an http(s) address, or - for standard input' } },
  flags: {
    ca: {
      type: 'string',
      placeholder: 'FILE',
      describe: "A file with the CA that verifies the server, if the config doesn't hold it",
    },
    file: { type: 'string', placeholder: 'PATH', describe: 'Print the file at this path' },
    kubeletArgs: {
      type: 'boolean',
      describe: "Print the kubelet unit's arguments, with its drop-ins applied",
    },
    specVersion: {
      type: 'string',
      describe: 'The spec version to ask a server for first',
      defaultText: '3.2.0',
    },
    ...networkFlags,
  },
  examples: [
    'winnode ignition worker.ign',
    'winnode ignition https://api-int.example.com:22623/config/worker --ca root-ca.crt --file /etc/kubernetes/kubelet-ca.crt',
  ],
  async run(args, context) {
    const { showIgnition } = await import('./show.js');
    return showIgnition(args, {
      ...networkOptionsFrom(args),
      ca: args.ca === undefined ? undefined : { path: args.ca },
      specVersion: args.specVersion,
      logger: context.logger,
      signal: context.signal,
    });
  },
});

export const tool: Tool = { version: manifest.version, commands: [ignition] };
