import { coreError } from '@winnode/core';
import { stringify } from 'yaml';
import manifest from '../../package.json' with { type: 'json' };
import { names } from '../resource.js';
import { definition } from './definition.js';
import { deployment } from './deployment.js';
import { rights, type Profile } from './rights.js';

export interface ManifestOptions {
  /** The default is `winnode`. */
  namespace?: string;
  image?: string;
  /** Leaves out the rights that only the other profile needs. */
  profile?: Profile;
}

export function checkNamespace(namespace: string): void {
  if (/^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/.test(namespace)) return;
  throw coreError('BAD_INPUT', `"${namespace}" is not a namespace's name.`, {
    hint: 'Use up to 63 lower-case letters, digits and hyphens.',
  });
}

/** All that the operator needs in a cluster, but its config and its key. */
export function operatorManifests(options: ManifestOptions = {}): object[] {
  const { namespace = 'winnode', image = `localhost/winnode:${manifest.version}`, profile } = options;
  checkNamespace(namespace);
  if (!/^\S+$/.test(image)) throw coreError('BAD_INPUT', `"${image}" is not an image's name.`);
  return [
    definition(),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: names.operator, namespace } },
    ...rights(namespace, profile),
    deployment(namespace, image),
  ];
}

/** Kubernetes reads YAML 1.1, where a bare `no` or `on` is a boolean. */
export function formatManifests(objects: readonly object[]): string {
  return objects
    .map((object) => stringify(object, { version: '1.1', lineWidth: 0, aliasDuplicateObjects: false }))
    .join('---\n');
}
