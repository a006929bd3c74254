import { hostPositional, manyHostFlags } from '@winnode/connect/command';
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
  summary: 'Copy files to or from hosts, sending only those that differ',
  details:
    "A folder's contents land under --to. Each file's SHA256 is checked before it is swapped in, " +
    'and an interrupted upload resumes. With --all or --group there is no TARGET. ' +
    'A download from several hosts makes a folder for each.',
  positionals: {
    target: { ...hostPositional, optional: true },
    source: {
      describe: "Local files and folders, or with --download the host's",
      variadic: true,
      optional: true,
    },
  },
  flags: {
    to: {
      type: 'string',
      placeholder: 'DIR',
      describe: 'The folder on the host, or with --download a local one',
      required: true,
    },
    download: { type: 'boolean', variable: false, describe: 'Copy from the host to this machine' },
    private: {
      type: 'boolean',
      describe:
        'Restrict that folder to SYSTEM and Administrators first, and cache nothing. Downloads are for you alone',
    },
    folders: {
      type: 'string',
      placeholder: 'FILE',
      describe: 'A file of further folders to make and restrict, as render writes it',
    },
    ...cacheFlags,
    ...manyHostFlags,
  },
  changes: true,
  timeoutPerHost: true,
  examples: [
    "winnode transfer Administrator@vm ./payload --to 'C:\\k'",
    "winnode transfer vm kubeconfig --to 'C:\\k\\secrets' --private",
    "winnode transfer -c winnode.yaml --all tools --to 'C:\\tools'",
    "winnode transfer vm --download 'C:\\var\\log' --to logs",
  ],
  run: async (args, context) => (await import('./run-command.js')).runTransfer(args, context),
});

export const tool: Tool = { version: manifest.version, commands: [transferCommand] };
