// The rights that programs on hosts need. They log in as their node, whose certificate the kubelet renews.
import type { Edit, ObjectName } from './edits.js';
import { recordObject, type NetworkRecord } from './record.js';
import type { Survey } from './survey.js';

const group = 'rbac.authorization.k8s.io';
const api = `${group}/v1`;

interface Grant {
  /** Its rule, unless Kubernetes has the role built in. */
  rule?: { verbs: string[]; resources: [string]; resourceNames?: [string] };
  role: string;
  name: string;
  namespace?: string;
  to: string;
  purpose: string;
}

const grants = {
  kubeProxy: {
    role: 'system:node-proxier',
    name: 'winnode:kube-proxy',
    to: 'system:nodes',
    purpose: 'read Services and their endpoints, for kube-proxy',
  },
  // A node may already change its own status, and no other's.
  flanneld: {
    rule: { verbs: ['get', 'list', 'watch'], resources: ['nodes'] },
    role: 'winnode:flanneld',
    name: 'winnode:flanneld',
    to: 'system:nodes',
    purpose: 'read Nodes, for flanneld',
  },
  record: {
    rule: { verbs: ['get'], resources: ['configmaps'], resourceNames: [recordObject.name] },
    role: recordObject.name,
    name: recordObject.name,
    namespace: recordObject.namespace,
    to: 'system:authenticated',
    purpose: `read the ConfigMap ${recordObject.name}`,
  },
} satisfies Record<string, Grant>;

async function editsFor(
  survey: Survey,
  { rule, role, name, namespace, to, purpose }: Grant,
): Promise<Edit[]> {
  const kind = namespace === undefined ? 'ClusterRole' : 'Role';
  const named = (suffix: string): ObjectName => ({ api, kind: kind + suffix, namespace, name });
  const problem = `The group ${to} may not ${purpose}.`;
  const [roles, bindings] = await Promise.all([
    rule
      ? survey.ensure(named(''), {
          problem,
          text: `Define the right to ${purpose}`,
          patch: { rules: [{ apiGroups: [''], ...rule }] },
        })
      : [],
    survey.ensure(named('Binding'), {
      problem,
      text: `Let ${to} ${purpose}`,
      patch: {
        roleRef: { apiGroup: group, kind, name: role },
        subjects: [{ apiGroup: group, kind: 'Group', name: to }],
      },
    }),
  ]);
  // Kubernetes lets nobody define a right that they lack, or bind a role without leave.
  const held = rule?.verbs.map((verb) => ({
    verb,
    resource: rule.resources[0],
    namespace,
    name: rule.resourceNames?.[0],
  }));
  const bind = { verb: 'bind', group, resource: `${kind.toLowerCase()}s`, namespace, name: role };
  return [
    ...roles.map((edit) => ({ ...edit, rights: held })),
    ...bindings.map((edit) => ({ ...edit, rights: [bind] })),
  ];
}

export async function grantEdits(survey: Survey, { kubeProxy, flanneld }: NetworkRecord): Promise<Edit[]> {
  const wanted = [
    ...(kubeProxy ? [grants.kubeProxy] : []),
    ...(flanneld ? [grants.flanneld] : []),
    grants.record,
  ];
  return (await Promise.all(wanted.map((grant) => editsFor(survey, grant)))).flat();
}
