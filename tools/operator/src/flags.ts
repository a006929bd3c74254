export const namespaceFlag = {
  namespace: { type: 'string', alias: 'n', describe: "The operator's namespace", defaultText: 'winnode' },
} as const;

export const runFlags = {
  config: {
    type: 'string',
    placeholder: 'FILE',
    alias: 'c',
    describe: 'The config file',
    defaultText: 'the ConfigMap winnode-config',
  },
  ...namespaceFlag,
  metricsAddress: {
    type: 'string',
    describe: 'HOST:PORT for /healthz, /readyz and /metrics',
    defaultText: 'none',
  },
  resync: { type: 'duration', describe: 'How often each host is checked for drift', defaultText: '5m' },
  allowDowngrade: { type: 'boolean', describe: 'Let the payload take nodes back to an earlier version' },
  force: { type: 'boolean', describe: 'Evict pods that no controller would start again' },
  deleteEmptydirData: { type: 'boolean', describe: 'Evict pods with an emptyDir, whose data is lost' },
} as const;
