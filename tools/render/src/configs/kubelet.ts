import { renderError } from '../errors.js';
import { isNodeLocalAddress } from '../kubeadm/dns.js';
import { fieldAddedIn, gatedFields, linuxFields } from '../kubelet-facts.js';
import { unknownKubeletFields } from '../kubelet-fields.js';
import type { NodeContext } from '../node-context.js';
import { compareMinor, filterKeys, isObject, merge, unique, type Json } from '../values.js';

const resourceMaps = /^(?:eviction(?:Hard|Soft|SoftGracePeriod|MinimumReclaim)|(?:kube|system)Reserved)$/;
const linuxResources = /^pid(?:\.|$)|\.inodesFree$/;
// A little under 4 GiB, which is what a VM of that size reports.
const smallHostBytes = 3.5 * 1024 ** 3;

/** kubeadm writes some fields with their zero values, which need no gate. */
const isUnset = (value: unknown): boolean =>
  !value || value === '0s' || (typeof value === 'object' && Object.keys(value).length === 0);

function withoutGatedFields(config: Json, { settings, kubeletVersion, warn }: NodeContext): Json {
  const { featureGates } = merge(config, settings.kubelet ?? {});
  const gates = isObject(featureGates) ? featureGates : {};
  const refused = Object.entries(gatedFields).filter(
    ([field, [gate, onFrom]]) =>
      !isUnset(config[field]) &&
      !(gates[gate] ?? (gates.AllAlpha || compareMinor(kubeletVersion, onFrom) >= 0)),
  );
  for (const [field, [gate]] of refused)
    warn(
      `The cluster's ${field} is left out, since kubelet ${kubeletVersion} would need the gate ${gate} for it.`,
    );
  return filterKeys(config, (field) => !refused.some(([name]) => name === field));
}

function adaptForWindows({ cluster, kubeletVersion, warn }: NodeContext): Json {
  const config = filterKeys(cluster.kubeletConfig, (field) => !linuxFields.includes(field));
  for (const [field, value] of Object.entries(config)) {
    if (resourceMaps.test(field) && isObject(value)) {
      config[field] = filterKeys(value, (resource) => !linuxResources.test(resource));
    }
  }
  // Gates come and go with each release, and one that the kubelet does not know stops it.
  const gates = Object.keys(isObject(config.featureGates) ? config.featureGates : {});
  const writtenFor = cluster.kubeletConfigVersion ?? kubeletVersion;
  if (gates.length > 0 && compareMinor(writtenFor, kubeletVersion) !== 0) {
    delete config.featureGates;
    warn(
      `The cluster's feature gates (${gates.join(', ')}) are for ${writtenFor}, so kubelet ${kubeletVersion} ` +
        'does not get them. Set those that it needs in kubelet.featureGates.',
    );
  }
  return config;
}

/** NodeLocal DNSCache answers at an address that exists only on the Linux nodes that run it. */
function reachableDns({ cluster, settings }: NodeContext): Json {
  const servers = Array.isArray(cluster.kubeletConfig.clusterDNS) ? cluster.kubeletConfig.clusterDNS : [];
  const cache: unknown = servers.find(isNodeLocalAddress);
  if (cache === undefined || settings.kubelet?.clusterDNS !== undefined) return {};
  if (cluster.dnsServiceIp === undefined) {
    throw renderError(
      'CLUSTER_UNSUPPORTED',
      `The cluster's DNS address, ${cache as string}, is a cache that only Linux nodes run, and its DNS Service could not be read.`,
      {
        hint: "Put that Service's ClusterIP in winnode.yaml, as kubelet: { clusterDNS: [ADDRESS] }. `kubectl get service -n kube-system` shows it.",
      },
    );
  }
  return {
    clusterDNS: unique(
      servers.map((server: unknown) => (isNodeLocalAddress(server) ? cluster.dnsServiceIp : server)),
    ),
  };
}

function warnOfIgnoredFields({ settings: { kubelet = {} }, kubeletVersion, warn }: NodeContext): void {
  for (const { path, meant } of unknownKubeletFields(kubelet)) {
    const advice = meant ? `Write ${meant}.` : 'A kubelet ignores a field that it does not know.';
    warn(`kubelet.${path} is not a KubeletConfiguration field that winnode knows. ${advice}`);
  }
  for (const field of Object.keys(kubelet)) {
    const release = kubelet[field] !== null && fieldAddedIn(field, kubeletVersion);
    if (release)
      warn(`kubelet.${field} came with Kubernetes ${release}, so kubelet ${kubeletVersion} ignores it.`);
  }
}

/** The cluster's config made fit for Windows, then the profile's settings, then the user's. */
export function kubeletConfiguration(context: NodeContext): Json {
  const { profile, facts, kubeletVersion, taints, settings } = context;
  const gates = Object.entries(profile.kubeletGates)
    .filter(([, onFrom]) => compareMinor(kubeletVersion, onFrom) < 0)
    .map(([gate]) => ({ featureGates: { [gate]: true } }));
  // A kubelet that reserves all the memory there is refuses to start.
  const reserve = facts.memoryBytes < smallHostBytes ? { systemReserved: { memory: '1Gi' } } : {};
  warnOfIgnoredFields(context);
  return merge(
    withoutGatedFields(adaptForWindows(context), context),
    reachableDns(context),
    profile.kubelet,
    ...gates,
    reserve,
    { registerWithTaints: taints },
    settings.kubelet ?? {},
  );
}
