import { clusterFlags } from '@winnode/cluster/command';
import { defineCommand } from '@winnode/core/cli';

export const approveFlags = {
  address: { type: 'list', describe: "One of the host's own IP addresses or DNS names" },
  facts: { type: 'string', describe: 'What `winnode connect --json` printed, for the addresses' },
  wait: { type: 'duration', describe: 'How long to wait for the requests', defaultText: '1m' },
  rejoin: { type: 'boolean', describe: 'Approve a bootstrap request although the Node is Ready' },
  requester: { type: 'list', describe: 'Another user whose credential the kubelet bootstraps with' },
  all: { type: 'boolean', describe: "Approve the renewals of all of winnode's nodes" },
  watch: { type: 'boolean', describe: 'With --all, keep going until stopped' },
  ...clusterFlags,
} as const;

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
