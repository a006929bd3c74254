import { sshFlags, targetPositional, withHost } from '@winnode/connect/command';
import { defineCommand, type Tool } from '@winnode/core/cli';
import manifest from '../package.json' with { type: 'json' };

const cacheFlags = {
  cacheDir: {
    type: 'string',
    describe: 'Where to keep compressed copies of large files',
    defaultText: "winnode in the user's cache folder",
  },
} as const;

const transferCommand = defineCommand({
  name: 'transfer',
  summary: 'Copy files to a host, sending only those that differ',
  details:
    "A folder's contents land under --to. The host checks each file's SHA256 before it swaps the file in, " +
    'and an interrupted copy resumes.',
  positionals: { target: targetPositional, source: { describe: 'Local files and folders', variadic: true } },
  flags: {
    to: { type: 'string', placeholder: 'DIR', describe: 'The folder on the host', required: true },
    private: {
      type: 'boolean',
      describe: 'Restrict that folder to SYSTEM and Administrators first, and cache nothing',
    },
    folders: {
      type: 'string',
      placeholder: 'FILE',
      describe: 'A file of further folders to make and restrict, as render writes it',
    },
    ...cacheFlags,
    ...sshFlags,
  },
  changes: true,
  examples: [
    "winnode transfer Administrator@vm ./payload --to 'C:\\k'",
    "winnode transfer vm kubeconfig --to 'C:\\k\\secrets' --private",
  ],
  async run(args, context) {
    const { prepareTransfer } = await import('./run-command.js');
    return withHost(args.target, args, context, await prepareTransfer(args, context));
  },
});

export const tool: Tool = { version: manifest.version, commands: [transferCommand] };
