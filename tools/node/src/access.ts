import type { Right } from '@winnode/cluster';

export const clientSigner = 'kubernetes.io/kube-apiserver-client-kubelet';
export const servingSigner = 'kubernetes.io/kubelet-serving';
export const rolloutLease = { namespace: 'kube-system', name: 'winnode-rollout' } as const;

const each = (verbs: string[], object: Omit<Right, 'verb'>): Right[] =>
  verbs.map((verb) => ({ verb, ...object }));
const certificates = 'certificates.k8s.io';
const leases = { group: 'coordination.k8s.io', resource: 'leases', namespace: rolloutLease.namespace };
const update = each(['get', 'patch'], { resource: 'nodes' });
const approving: Right[] = [
  { verb: 'list', group: certificates, resource: 'certificatesigningrequests' },
  { verb: 'update', group: certificates, resource: 'certificatesigningrequests/approval' },
  { verb: 'approve', group: certificates, resource: 'signers', name: clientSigner },
  { verb: 'approve', group: certificates, resource: 'signers', name: servingSigner },
];

/** The least that each job needs. */
export const nodeRights: Readonly<
  Record<
    'read' | 'update' | 'drain' | 'delete' | 'verify' | 'rollout' | 'approve' | 'renew',
    readonly Right[]
  >
> = {
  read: each(['get'], { resource: 'nodes' }),
  update,
  drain: [...update, { verb: 'list', resource: 'pods' }, { verb: 'create', resource: 'pods/eviction' }],
  delete: each(['get', 'delete'], { resource: 'nodes' }),
  verify: [
    { verb: 'get', resource: 'nodes' },
    ...each(['create', 'get', 'list', 'delete'], { resource: 'pods', namespace: 'default' }),
  ],
  rollout: [
    { verb: 'create', ...leases },
    ...each(['get', 'update'], { ...leases, name: rolloutLease.name }),
  ],
  approve: [...approving, ...update],
  renew: [...approving, { verb: 'list', resource: 'nodes' }],
};
