import { retryOnConflict, type Cluster, type KubeNode } from '@winnode/cluster';
import { coreError, type ChangeOptions } from '@winnode/core';
import { checkKey, checkValue, quoted } from './names.js';
import {
  fieldManager,
  nodePath,
  requireNode,
  summarizeNode,
  type NodeSummary,
  type Taint,
} from './summary.js';

type Entries = Readonly<Record<string, string | null>>;

/** What is not named stays as it is. */
export interface NodeUpdate {
  /** A null removes the key. */
  labels?: Entries;
  annotations?: Entries;
  /** Each replaces a taint of the same key and effect. */
  taints?: readonly Taint[];
  removeTaints?: readonly { key: string; effect?: string }[];
}

export interface UpdateResult {
  changed: boolean;
  changes: string[];
}

const effects = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];

function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}

function checkTaint(taint: Taint): Taint {
  checkKey(taint.key, 'taint');
  checkValue(taint.value ?? '', 'taint');
  if (effects.includes(taint.effect)) return taint;
  throw coreError('BAD_INPUT', `The taint ${quoted(formatTaint(taint))} has no valid effect.`, {
    hint: `Write KEY=VALUE:EFFECT, where the effect is one of ${effects.join(', ')}.`,
  });
}

/** Reads `KEY=VALUE:EFFECT` or `KEY:EFFECT`. */
export function parseTaint(text: string): Taint {
  const [, key = '', value, effect = ''] = /^([^=:]*)(?:=([^:]*))?(?::(.*))?$/s.exec(text.trim()) ?? [];
  return checkTaint(value ? { key, value, effect } : { key, effect });
}

export function checkUpdate({
  labels = {},
  annotations = {},
  taints = [],
  removeTaints = [],
}: NodeUpdate): void {
  for (const [key, value] of Object.entries(labels)) {
    checkKey(key, 'label');
    checkValue(value ?? '', 'label');
  }
  for (const key of Object.keys(annotations)) checkKey(key, 'annotation');
  for (const { key, effect = 'NoSchedule' } of removeTaints) checkTaint({ key, effect });
  taints.forEach(checkTaint);
}

function entryChanges(kind: string, current: Entries, wanted: Entries = {}): string[] {
  return Object.entries(wanted)
    .filter(([key, value]) => (Object.hasOwn(current, key) ? current[key] : null) !== value)
    .map(([key, value]) => (value === null ? `remove ${kind} ${key}` : `set ${kind} ${key}=${value}`));
}

function planTaints(current: readonly Taint[], wanted: NodeUpdate): { taints: Taint[]; changes: string[] } {
  const added = (wanted.taints ?? []).filter(
    (taint) => !current.map(formatTaint).includes(formatTaint(taint)),
  );
  const isIn = (taint: Taint, list: NodeUpdate['removeTaints'] = []): boolean =>
    list.some(({ key, effect = taint.effect }) => key === taint.key && effect === taint.effect);
  const removed = current.filter((taint) => isIn(taint, wanted.removeTaints) && !isIn(taint, wanted.taints));
  return {
    taints: [...current.filter((taint) => !removed.includes(taint) && !isIn(taint, added)), ...added],
    changes: [
      ...removed.map((taint) => `remove taint ${formatTaint(taint)}`),
      ...added.map((taint) => `set taint ${formatTaint(taint)}`),
    ],
  };
}

/** One line for each thing that `updateNode` would change. */
export function planNodeUpdate(node: NodeSummary, wanted: NodeUpdate): string[] {
  return [
    ...entryChanges('label', node.labels, wanted.labels),
    ...entryChanges('annotation', node.annotations, wanted.annotations),
    ...planTaints(node.taints, wanted).changes,
  ];
}

export function patchNode(
  cluster: Cluster,
  name: string,
  patch: object,
  signal?: AbortSignal,
): Promise<KubeNode> {
  return cluster.patch(nodePath(name), patch, { signal, query: { fieldManager } });
}

export async function updateNode(
  cluster: Cluster,
  name: string,
  wanted: NodeUpdate,
  { dryRun, signal }: ChangeOptions = {},
): Promise<UpdateResult> {
  checkUpdate(wanted);
  let first: string[] | undefined;
  return retryOnConflict(async () => {
    const stored = await requireNode(cluster, name, signal);
    const node = summarizeNode(stored);
    const changes = planNodeUpdate(node, wanted);
    // A conflict may be our own write, whose answer was lost.
    first ??= changes;
    if (changes.length > 0 && !dryRun) {
      const metadata = { labels: wanted.labels, annotations: wanted.annotations };
      const { taints, changes: taintChanges } = planTaints(node.taints, wanted);
      // Taints are replaced as one list, so naming the version keeps a controller's new taint from being lost.
      const resourceVersion = stored.metadata?.resourceVersion;
      const patch =
        taintChanges.length > 0
          ? { metadata: { ...metadata, resourceVersion }, spec: { taints } }
          : { metadata };
      await patchNode(cluster, name, patch, signal);
    }
    return { changed: first.length > 0, changes: first };
  });
}

export async function deleteNode(
  cluster: Cluster,
  name: string,
  { dryRun, signal }: ChangeOptions = {},
): Promise<{ changed: boolean }> {
  const exists = (await cluster.get(nodePath(name), { signal })) !== undefined;
  if (exists && !dryRun) await cluster.delete(nodePath(name), { signal });
  return { changed: exists };
}
