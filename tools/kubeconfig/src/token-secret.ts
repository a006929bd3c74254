import type { KubeSecret } from '@winnode/cluster';
import { fromBase64 } from './file.js';

export const secretsPath = '/api/v1/namespaces/kube-system/secrets';
const managedBy = 'app.kubernetes.io/managed-by';
const nodeKey = 'winnode.io/node';
// kubeadm's RBAC lets this group ask for a node's certificate, and has it approved.
const nodeGroup = 'system:bootstrappers:kubeadm:default-node-token';

export interface TokenRecord {
  id: string;
  secret: string;
  expiresAt: Date;
}

export const secretName = (id: string): string => `bootstrap-token-${id}`;

export function tokenSecret(
  { id, secret, expiresAt }: TokenRecord,
  nodeName: string | undefined,
): KubeSecret {
  // A label holds 63 characters and a node's name up to 253, so the annotation is what counts.
  const label = nodeName?.slice(0, 63).replace(/[.-]+$/, '');
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    type: 'bootstrap.kubernetes.io/token',
    metadata: {
      name: secretName(id),
      labels: { [managedBy]: 'winnode', ...(label && { [nodeKey]: label }) },
      annotations: nodeName === undefined ? {} : { [nodeKey]: nodeName },
    },
    stringData: {
      description: `Made by winnode to join ${nodeName ?? 'a node'}.`,
      'token-id': id,
      'token-secret': secret,
      expiration: expiresAt.toISOString().replace('.000Z', 'Z'),
      'usage-bootstrap-authentication': 'true',
      'auth-extra-groups': nodeGroup,
    },
  };
}

export function isWinnodeToken({ metadata }: KubeSecret): boolean {
  return metadata?.labels?.[managedBy] === 'winnode';
}

export function nodeOf({ metadata }: KubeSecret): string | undefined {
  return metadata?.annotations?.[nodeKey];
}

export function tokenIn({ data = {} }: KubeSecret): TokenRecord {
  const field = (name: string): string => fromBase64(data[name] ?? '');
  return { id: field('token-id'), secret: field('token-secret'), expiresAt: new Date(field('expiration')) };
}
