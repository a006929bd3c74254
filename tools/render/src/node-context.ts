import { isIP } from 'node:net';
import { coreError, validate, type Cloud, type HostFacts } from '@winnode/core';
import { parseTaint } from '@winnode/node';
import { defaultSandboxImage, type Payload } from '@winnode/payload';
import { cloudOf, withCloud } from './cluster/cloud.js';
import type { ClusterInfo } from './cluster/cluster-info.js';
import type { LoadedSettings } from './load-settings.js';
import type { NodeTaint } from './node-spec.js';
import { loadProfile, type Profile } from './profile.js';
import type { RegistryCredentials } from './pull-secret.js';
import { nodeNameShape, nodeSettingsSchema } from './settings.js';
import { sortKeys } from './values.js';

export interface RenderInput {
  cluster: ClusterInfo;
  facts: Pick<
    HostFacts,
    'hostName' | 'dnsSuffix' | 'cloudName' | 'addresses' | 'primaryAddress' | 'memoryBytes'
  > & {
    os: Pick<HostFacts['os'], 'build'>;
  };
  payload: Payload;
  settings?: LoadedSettings;
}

/** The input of one rendering, with the values that several of its files share. */
export interface NodeContext extends Required<RenderInput> {
  profile: Profile;
  nodeName: string;
  nodeIp: string;
  kubeletVersion: string;
  labels: Record<string, string>;
  taints: NodeTaint[];
  sandboxImage: string;
  credentials: RegistryCredentials;
  warn: (message: string) => void;
}

const defaultTaint = 'os=Windows:NoSchedule';
const perHostSettings = nodeSettingsSchema
  .pick({ nodeName: true, nodeIp: true, labels: true, taints: true, cloud: true })
  .loose();

/** The name of a node that has none yet: the one by which its cloud's controller will look for the VM. */
export function defaultNodeName(
  { hostName, dnsSuffix, cloudName }: Pick<HostFacts, 'hostName' | 'dnsSuffix' | 'cloudName'>,
  cloud: Cloud | undefined,
  warn: (message: string) => void,
): string {
  if (cloud && cloudName && nodeNameShape.test(cloudName)) return cloudName;
  const ask = `Make the facts with \`winnode connect --cloud ${cloud}\`, or pass that name with --node-name.`;
  if (cloud === 'aws')
    throw coreError('BAD_INPUT', "AWS finds a Node only by its instance's private DNS name.", { hint: ask });
  const name = (cloud === 'vsphere' && dnsSuffix ? `${hostName}.${dnsSuffix}` : hostName).toLowerCase();
  if (!nodeNameShape.test(name)) {
    throw coreError('BAD_INPUT', `The host's name, ${hostName}, cannot be a Node's name.`, {
      hint: 'Pass --node-name with lower-case letters, digits and hyphens.',
    });
  }
  if (cloud === 'gcp' || cloud === 'azure') {
    warn(
      cloudName
        ? `The VM's name, ${cloudName}, cannot be a Node's, so the Node is ${name}. The cloud may delete it before it is Ready.`
        : `The cloud finds a Node by its instance's name, which may not be ${name}. ${ask}`,
    );
  }
  return name;
}

function chooseNodeIp({ facts, settings }: RenderInput, warn: NodeContext['warn']): string {
  const ipv4 = facts.addresses.filter((address) => isIP(address) === 4);
  const nodeIp = settings?.nodeIp ?? facts.primaryAddress ?? (ipv4.length === 1 ? ipv4[0] : undefined);
  const choices = facts.addresses.join(', ') || 'none';
  if (nodeIp === undefined) {
    throw coreError('BAD_INPUT', 'The host has no default route to choose its node IP by.', {
      hint: `Pass --node-ip with one of its addresses: ${choices}.`,
    });
  }
  if (!facts.addresses.includes(nodeIp.toLowerCase())) {
    warn(
      `The node IP ${nodeIp} is not one of the host's addresses (${choices}), so the kubelet will not report it.`,
    );
  }
  return nodeIp;
}

export function createContext(input: RenderInput, warn: NodeContext['warn']): NodeContext {
  const { facts, payload, settings = {} } = input;
  // Callers lay these over loaded settings for each host, so they may not have been checked.
  validate(perHostSettings, settings, 'The config');
  const cluster = withCloud(input.cluster, settings.cloud);
  const profile = loadProfile(cluster.profile);
  return {
    ...input,
    cluster,
    settings,
    profile,
    nodeName: settings.nodeName ?? defaultNodeName(facts, cloudOf(cluster), warn),
    nodeIp: chooseNodeIp(input, warn),
    kubeletVersion: payload.components.kubernetes,
    labels: sortKeys({ ...profile.labels, ...settings.labels }),
    taints: (settings.taints ?? [defaultTaint]).map(parseTaint) as NodeTaint[],
    sandboxImage: settings.sandboxImage ?? defaultSandboxImage(payload),
    credentials: sortKeys({ ...cluster.pullSecret, ...settings.pullSecret }),
    warn,
  };
}
