import { defineCommand } from '@winnode/core/cli';
import { flags } from './flags.js';

export const fetchCommand = defineCommand({
  name: 'payload fetch',
  summary: "Download a node's programs, verify them against their published checksums and lock them",
  positionals: { dir: { describe: "The payload folder (default: one in the user's cache)", optional: true } },
  flags,
  changes: true,
  examples: [
    'winnode payload fetch payload --kubernetes-version v1.34.3',
    'winnode payload fetch payload --kubeconfig admin.conf --with windows_exporter',
  ],
  async run(args, context) {
    const { runFetch } = await import('./run.js');
    return runFetch(args, context);
  },
});
