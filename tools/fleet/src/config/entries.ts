import { resolveTarget, type ConnectOptions } from '@winnode/connect';
import { coreError, definedFields, toWinnodeError, validate, withoutUndefined } from '@winnode/core';
import { checkFeatureSpec } from '@winnode/feature';
import { nodeSettingsSchema } from '@winnode/render';
import { fleetError } from '../errors.js';
import type { HostEntry, NodeOptions } from '../options.js';
import { applyGroups } from './groups.js';

export const maxHosts = 5000;

const settingFields = nodeSettingsSchema.keyof().options;

export interface CheckedEntry extends HostEntry {
  ssh: ConnectOptions;
  /** The name or address that is dialled, after the SSH config. */
  address: string;
  /** Whether the way to it has a bastion or a ProxyCommand. */
  hasBastion?: boolean;
}

function refuseDuplicates(
  entries: readonly { target: string; key: string | undefined }[],
  sameness: string,
): void {
  const seen = new Map<string, string>();
  for (const { target, key } of entries) {
    if (key === undefined) continue;
    const earlier = seen.get(key.toLowerCase());
    if (earlier !== undefined) throw fleetError('DUPLICATE_HOST', `${earlier} and ${target} ${sameness}.`);
    seen.set(key.toLowerCase(), target);
  }
}

async function checkEntry(
  entry: HostEntry,
  options: NodeOptions,
  dials: boolean,
): Promise<CheckedEntry & { key: string }> {
  validate(nodeSettingsSchema, definedFields(entry, settingFields), 'The host');
  checkFeatureSpec({ hostName: entry.hostname });
  const ssh = { ...options.ssh, ...withoutUndefined(entry.ssh ?? {}) };
  if (!dials) return { ...entry, ssh, address: entry.target.replace(/.*@/, ''), key: entry.target };
  const resolved = await resolveTarget(entry.target, {
    ...ssh,
    logger: options.logger,
    signal: options.signal,
  });
  // Behind different bastions, one private address can be two machines.
  const route = [...resolved.jumps, resolved].map((hop) => `${hop.hostname}:${hop.port}`);
  const hasBastion = resolved.jumps.length > 0 || resolved.proxyCommand !== undefined;
  return {
    ...entry,
    ssh,
    hasBastion,
    address: resolved.hostname,
    key: [...route, resolved.proxyCommand].join(' '),
  };
}

/** Everything about the hosts that can be found wrong before any of them is dialled. Without `dials`, the caller connects. */
export async function checkEntries(
  options: NodeOptions,
  { dials }: { dials: boolean },
): Promise<CheckedEntry[]> {
  if (options.hosts.length === 0 || options.hosts.length > maxHosts) {
    throw coreError(
      'USAGE',
      options.hosts.length === 0
        ? 'No host is named.'
        : `A run takes up to ${maxHosts} hosts, and this one has ${options.hosts.length}.`,
      {
        hint: 'Name a TARGET such as Administrator@vm, or list hosts with -c winnode.yaml or --inventory FILE.',
      },
    );
  }
  // One prompt for a key's passphrase serves every host.
  const ssh = { keyCache: new Map<string, Promise<unknown>>(), ...options.ssh };
  const entries: (CheckedEntry & { key: string })[] = [];
  const { nodeName, nodeIp } = options.settings ?? {};
  for (const given of options.hosts) {
    const own = typeof given === 'string' ? { target: given } : given;
    // A name or IP among the shared settings is each host's own, so several hosts show up as duplicates.
    const entry = { ...own, nodeName: own.nodeName ?? nodeName, nodeIp: own.nodeIp ?? nodeIp };
    try {
      entries.push(await checkEntry(applyGroups(entry, options.groups), { ...options, ssh }, dials));
    } catch (cause) {
      throw Object.assign(toWinnodeError(cause), { host: entry.target });
    }
  }
  refuseDuplicates(entries, 'are the same host');
  const keyed = (
    key: (entry: HostEntry) => string | undefined,
  ): { target: string; key: string | undefined }[] =>
    entries.map((entry) => ({ target: entry.target, key: key(entry) }));
  refuseDuplicates(
    keyed((entry) => entry.nodeName ?? entry.hostname),
    'have the same node name',
  );
  refuseDuplicates(
    keyed((entry) => entry.nodeIp),
    'have the same node IP',
  );
  return entries;
}
