// Keeps one WindowsHost for each host of the other sources.
import { isDeepStrictEqual } from 'node:util';
import { isWinnodeError, messageOf } from '@winnode/core';
import type { Context } from './context.js';
import { apiVersion, finalizer, hostsPath, sourceLabel, type WindowsHost } from './resource.js';
import type { Listing, SourceName } from './sources.js';

export type MirrorChange =
  | { action: 'create' | 'update'; name: string; source: SourceName; spec: WindowsHost['spec'] }
  | { action: 'delete'; name: string };

/** Pure. A WindowsHost that a person made is never touched, and the first source to name a host has it. */
export function planMirror(
  listings: Readonly<Record<SourceName, Listing>>,
  known: ReadonlyMap<string, WindowsHost>,
): MirrorChange[] {
  const wanted = new Map<string, { source: SourceName; spec: WindowsHost['spec'] }>();
  for (const [source, { hosts }] of Object.entries(listings) as [SourceName, Listing][])
    for (const [name, spec] of hosts) if (!wanted.has(name)) wanted.set(name, { source, spec });

  const changes: MirrorChange[] = [];
  for (const [name, entry] of wanted)
    if (!known.has(name)) changes.push({ action: 'create', name, ...entry });
  for (const [name, { metadata, spec }] of known) {
    const source = metadata.labels?.[sourceLabel] as SourceName | undefined;
    if (source === undefined || metadata.deletionTimestamp) continue;
    const entry = wanted.get(name);
    if (!entry && listings[source]?.isWhole) changes.push({ action: 'delete', name });
    if (entry && !isDeepStrictEqual(entry, { source, spec }))
      changes.push({ action: 'update', name, ...entry });
  }
  return changes;
}

async function carryOut({ cluster, namespace, signal }: Context, change: MirrorChange): Promise<unknown> {
  const { name } = change;
  const path = hostsPath(namespace, name);
  if (change.action === 'delete') return cluster.delete(path, { signal });
  const { source, spec } = change;
  if (change.action === 'update') {
    const label = `/metadata/labels/${sourceLabel.replace('/', '~1')}`;
    const patch = [
      { op: 'replace', path: '/spec', value: spec },
      { op: 'replace', path: label, value: source },
    ];
    return cluster.patch(path, patch, { signal, patchType: 'json' });
  }
  const metadata = { name, labels: { [sourceLabel]: source }, finalizers: [finalizer] };
  return cluster.create(
    hostsPath(namespace),
    { apiVersion, kind: 'WindowsHost', metadata, spec },
    { signal },
  );
}

/** One entry that the server refuses holds up no other, and is reported at the end. */
export async function mirror(context: Context, changes: readonly MirrorChange[]): Promise<void> {
  const failures: string[] = [];
  for (const change of changes) {
    try {
      await carryOut(context, change);
      context.logger
        .child({ host: change.name })
        .info(`Its source asks to ${change.action} the WindowsHost.`);
    } catch (error) {
      if (context.signal.aborted || isWinnodeError(error, 'API_UNREACHABLE')) throw error;
      if (!isWinnodeError(error, 'API_CONFLICT')) failures.push(messageOf(error));
    }
  }
  if (failures.length > 0) throw new Error(failures.slice(0, 5).join(' '));
}
