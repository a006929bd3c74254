import { redact, type FileSpec, type ServiceDefinition } from '@winnode/core';
import { networkRecordSchema, type NetworkRecord } from '@winnode/network';
import type { Payload } from '@winnode/payload';
import { z } from 'zod';

/** What winnode put on a host. It helps upgrade, reset and status, but the host's real state is the truth. */
export interface HostRecord {
  /** Version 1 holds a proxy's password, which version 2 masks. */
  version: 1 | 2;
  profile: 'kubeadm' | 'openshift';
  nodeName: string;
  nodeIp: string;
  payload: { components: Payload['components']; files: { name: string; sha256: string; size: number }[] };
  files: string[];
  /** A rollback restores these. */
  services: ServiceDefinition[];
  /** The cluster's own record, where it has winnode run a network program on a kubeadm node. */
  network?: NetworkRecord;
}

export const hostRecordPath = 'C:\\k\\winnode.json';

const recordSchema = z.object({
  version: z.literal([1, 2]),
  profile: z.enum(['kubeadm', 'openshift']),
  nodeName: z.string(),
  nodeIp: z.string(),
  payload: z.object({
    components: z.object({ kubernetes: z.string(), containerd: z.string() }).catchall(z.string()),
    files: z.array(z.object({ name: z.string(), sha256: z.string(), size: z.number() })),
  }),
  files: z.array(z.string()),
  services: z.array(z.looseObject({ name: z.string(), exe: z.string() })),
  network: networkRecordSchema.optional(),
});

function withoutSecrets(service: ServiceDefinition): ServiceDefinition {
  const env = Object.entries(service.env ?? {}).map(([name, value]) => [name, redact(value)] as const);
  return service.env ? { ...service, env: Object.fromEntries(env) } : service;
}

export function hostRecordFile(
  node: Pick<HostRecord, 'profile' | 'nodeName' | 'nodeIp' | 'services' | 'network'> & {
    files: readonly FileSpec[];
  },
  payload: Payload,
): FileSpec {
  const record: HostRecord = {
    version: 2,
    profile: node.profile,
    nodeName: node.nodeName,
    nodeIp: node.nodeIp,
    payload: {
      components: payload.components,
      files: payload.files.map(({ name, sha256, size }) => ({ name, sha256, size })),
    },
    files: node.files.map(({ path }) => path),
    services: node.services.map(withoutSecrets),
    // The schema puts the fields in one order, so that the record has one hash.
    network: node.network && networkRecordSchema.parse(node.network),
  };
  return {
    path: hostRecordPath,
    source: { content: `${JSON.stringify(record, undefined, 2)}\n` },
    // The one that it replaces may be of version 1.
    secret: true,
  };
}

/** Undefined for a record that is corrupt or of an unknown version, which must never block a command. */
export function parseHostRecord(text: string): HostRecord | undefined {
  try {
    return recordSchema.parse(JSON.parse(text.replace(/^\uFEFF/, '')));
  } catch {
    return undefined;
  }
}
