import type { OperationOptions } from '@winnode/core';
import type { Cluster } from './types.js';

export interface Right {
  verb: string;
  /** With its subresource, as in `pods/eviction`. */
  resource: string;
  group?: string;
  namespace?: string;
  name?: string;
}

/** Such as `update leases.coordination.k8s.io winnode-rollout in kube-system`. */
export function describeRight({ verb, resource, group, namespace, name }: Right): string {
  const kind = group ? resource.replace(/(?=\/|$)/, `.${group}`) : resource;
  return [verb, kind, name, namespace && `in ${namespace}`].filter(Boolean).join(' ');
}

/** Gives those of the rights that the caller lacks. */
export async function checkAccess(
  cluster: Cluster,
  rights: readonly Right[],
  { signal }: OperationOptions = {},
): Promise<Right[]> {
  const distinct = [...new Map(rights.map((right) => [describeRight(right), right])).values()];
  const allowed = await Promise.all(
    distinct.map(async (right) => {
      const [resource, subresource] = right.resource.split('/');
      const review = await cluster.create<{ status?: { allowed?: boolean } }>(
        '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
        { spec: { resourceAttributes: { ...right, resource, subresource } } },
        { signal },
      );
      return review.status?.allowed === true;
    }),
  );
  return distinct.filter((_, index) => !allowed[index]);
}
