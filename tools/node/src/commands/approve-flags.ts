import { clusterFlags } from '@winnode/cluster/command';

export const approveFlags = {
  address: { type: 'list', describe: "One of the host's own IP addresses or DNS names" },
  facts: {
    type: 'string',
    placeholder: 'FILE',
    describe: 'What `winnode connect --json` printed, for the addresses',
  },
  wait: { type: 'duration', describe: 'How long to wait for the requests', defaultText: '1m' },
  rejoin: { type: 'boolean', describe: 'Approve a bootstrap request although the Node is Ready' },
  requester: {
    type: 'list',
    placeholder: 'USER',
    describe: 'Another user whose credential the kubelet bootstraps with',
  },
  all: { type: 'boolean', describe: "Approve the renewals of all of winnode's nodes" },
  watch: { type: 'boolean', describe: 'With --all, keep going until stopped' },
  ...clusterFlags,
} as const;
