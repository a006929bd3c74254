import { defineCommand } from '@winnode/core/cli';
import { approveFlags } from './approve-flags.js';

export const approveCommand = defineCommand({
  name: 'node approve',
  summary: "Approve a node's client and serving certificate requests",
  details:
    'It checks the signature, signer, requester, subject, usages and addresses. ' +
    'It leaves any other request pending and says why.',
  positionals: { name: { describe: "The Node's name", optional: true } },
  flags: approveFlags,
  changes: true,
  examples: [
    'winnode node approve win-1 --address 192.0.2.11',
    'winnode node approve win-1 --facts facts.json',
    'winnode node approve --all --watch',
  ],
  run: async (args, context) => (await import('./run-approve.js')).runApprove(args, context),
});
