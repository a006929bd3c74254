import { win32 } from 'node:path';
import type { NetworkRecord } from '@winnode/network';
import { findPayloadFile, isImageArchive, type OptionalPart, type Payload } from '@winnode/payload';
import coerce from 'semver/functions/coerce.js';
import { renderError } from './errors.js';
import { oldestKubelet } from './kubelet-facts.js';
import type { NodeContext } from './node-context.js';
import type { ProfileName } from './node-spec.js';
import { loadProfile, partsFor, type Part, type Profile } from './profile.js';
import { compareMinor } from './values.js';

const oldestContainerd = '1.7';

function missingPrograms(payload: Payload, { programs }: Part): string[] {
  return programs.map((path) => win32.basename(path)).filter((name) => !findPayloadFile(payload, name));
}

/** The parts of `winnode payload fetch --with` that a cluster's network needs. */
export function payloadPartsFor(network: NetworkRecord | undefined): OptionalPart[] {
  return [
    ...(network?.kubeProxy ? (['kube-proxy'] as const) : []),
    ...(network?.flanneld ? (['cni-plugins', 'flannel'] as const) : []),
  ];
}

function checkNetworkPrograms(payload: Payload, parts: Part[], network: NetworkRecord | undefined): void {
  const { dir, components } = payload;
  const missing = parts.filter(({ when }) => when).flatMap((part) => missingPrograms(payload, part));
  const { kubernetes, 'kube-proxy': kubeProxy = kubernetes } = components;
  const isSkewed = network?.kubeProxy && coerce(kubeProxy)?.version !== coerce(kubernetes)?.version;
  if (missing.length === 0 && !isSkewed) return;
  const problem =
    missing.length > 0
      ? `lacks ${missing.join(', ')}, which the cluster's pod network needs on each host`
      : `has kube-proxy ${kubeProxy}, but its kubelet is ${kubernetes}`;
  const flags = payloadPartsFor(network)
    .map((part) => `--with ${part}`)
    .join(' ');
  throw renderError('PAYLOAD_UNSUITABLE', `The payload ${dir} ${problem}.`, {
    hint: `Run \`winnode payload fetch ${dir} --kubernetes-version ${kubernetes} ${flags}\`.`,
  });
}

export function checkPayloadFor(payload: Payload, profile: Profile, network?: NetworkRecord): void {
  checkNetworkPrograms(payload, partsFor(profile, network), network);
  const missing = profile.parts
    .filter(({ need, when }) => need === 'required' && !when)
    .flatMap((part) => missingPrograms(payload, part));
  if (payload.files.some(({ name }) => isImageArchive(name)) && !findPayloadFile(payload, 'ctr.exe')) {
    missing.push("ctr.exe (from containerd's release, to import the archives in images)");
  }
  if (missing.length > 0) {
    throw renderError('PAYLOAD_UNSUITABLE', `The payload ${payload.dir} lacks ${missing.join(', ')}.`, {
      hint: `Add what is missing, then run \`winnode payload lock ${payload.dir}\`.`,
    });
  }
  for (const [component, oldest] of [
    ['kubernetes', oldestKubelet],
    ['containerd', oldestContainerd],
  ] as const) {
    const version = payload.components[component];
    if (compareMinor(version, oldest) < 0) {
      throw renderError(
        'PAYLOAD_UNSUITABLE',
        `The payload has ${component} ${version}, but winnode needs ${oldest} or later.`,
        {
          hint: 'Build a newer one with `winnode payload fetch`.',
        },
      );
    }
  }
}

/** Throws unless the payload has every required program. The default profile needs only what all need. */
export function checkPayload(
  payload: Payload,
  profile: ProfileName = 'kubeadm',
  network?: NetworkRecord,
): void {
  checkPayloadFor(payload, loadProfile(profile), network);
}

/** The parts that suit the node's cloud and that the payload has. */
export function chooseParts({ profile, payload, cluster, warn }: NodeContext): Part[] {
  return partsFor(profile, cluster.network).filter((part) => {
    if (part.platform !== undefined && part.platform !== cluster.platform) return false;
    const missing = missingPrograms(payload, part);
    if (missing.length > 0 && part.need === 'expected') {
      warn(`The payload has no ${missing.join(', ')}, so it is skipped and ${part.without}.`);
    }
    return missing.length === 0;
  });
}
