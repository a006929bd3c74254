// The Node's labels and taints. winnode removes those that it set and no longer wants, and no others.
import { checkAccess, describeRight } from '@winnode/cluster';
import { errorFactory, parseYaml } from '@winnode/core';
import {
  errorCatalog,
  nodeRights,
  planNodeUpdate,
  updateNode,
  type NodeSummary,
  type NodeUpdate,
  type Taint,
} from '@winnode/node';
import { z } from 'zod';
import script from '../../../../powershell/fleet/node-state.ps1';
import { toDo, type Step, type StepChange } from '../engine/step.js';
import { unlessForbidden } from '../session/cluster-access.js';
import type { Io } from '../session/io.js';
import type { WantedNode } from '../survey/want.js';
import { kubeletConfigPath, kubeletLabels } from './registration.js';

/** The kubelet's settings say what it registered with. This lists the labels that a kubelet may not set. */
const adminLabelsAnnotation = 'winnode/labels';
const storedLabels = z.object({ version: z.literal(1), labels: z.record(z.string(), z.string()) });
const kubeletConfig = z.object({
  registerWithTaints: z.array(
    z.object({ key: z.string(), value: z.string().optional(), effect: z.string() }),
  ),
});

const sameKind = (one: Taint, other: Taint): boolean => one.key === other.key && one.effect === other.effect;

/** Text that is missing or damaged lists nothing. */
async function read<Value>(
  schema: z.ZodType<Value>,
  text: string | null | undefined,
): Promise<Value | undefined> {
  return schema.safeParse(await parseYaml(text ?? '', '').catch(() => undefined)).data;
}

/** What winnode gave the Node earlier. Labels are KEY=VALUE. */
interface Given {
  labels: string[];
  taints: Taint[];
}

function dropped({ spec }: WantedNode, node: NodeSummary, given: Given): NodeUpdate {
  const labels = Object.entries(node.labels).filter(
    ([key, value]) => !Object.hasOwn(spec.labels, key) && given.labels.includes(`${key}=${value}`),
  );
  const removeTaints = node.taints.filter(
    (taint) =>
      !spec.taints.some((wanted) => sameKind(wanted, taint)) &&
      given.taints.some(
        (earlier) => sameKind(earlier, taint) && (earlier.value ?? '') === (taint.value ?? ''),
      ),
  );
  return { labels: Object.fromEntries(labels.map(([key]) => [key, null])), removeTaints };
}

/** A credential that may not change Nodes fails only for what it was asked to set. */
async function setAndRemove(io: Io, want: WantedNode, node: NodeSummary, given: Given): Promise<void> {
  const { labels, taints, adminLabels } = want.spec;
  const removed = dropped(want, node, given);
  const [toSet, toRemove] = [planNodeUpdate(node, { labels, taints }), planNodeUpdate(node, removed)];
  if (want.canChangeNodes && toSet.length + toRemove.length > 0) {
    // The list goes in the same write as the labels, so it is never out of step with them.
    const list =
      Object.keys(adminLabels).length > 0 ? JSON.stringify({ version: 1, labels: adminLabels }) : null;
    const wanted = {
      ...removed,
      labels: { ...removed.labels, ...labels },
      taints,
      annotations: { [adminLabelsAnnotation]: list },
    };
    const updating = updateNode(io.cluster, node.name, wanted, io.options);
    if (await (toSet.length > 0 ? updating : unlessForbidden(updating))) return;
  }
  if (toRemove.length > 0)
    io.run.warn(`This credential cannot change a Node. With winnode node label, ${toRemove.join(', and ')}.`);
}

export const labels: Step<Given> = {
  id: 'labels',
  optional: true,

  async inspect({ host, options }, want) {
    const { state, node } = want;
    const { current, previous } = await host.call<Record<'current' | 'previous', string | null>>({
      scripts: [script],
      function: 'Get-KubeletConfigText',
      args: { Path: kubeletConfigPath(want) },
      signal: options.signal,
    });
    if (!node) return { labels: [], taints: [] };
    const configs = await Promise.all([current, previous].map((text) => read(kubeletConfig, text)));
    const admin = await read(storedLabels, node.annotations[adminLabelsAnnotation]);
    return {
      labels: [
        ...[state.record, state.previousRecord].flatMap((record) => kubeletLabels(record?.services)),
        ...Object.entries(admin?.labels ?? {}).map(([key, value]) => `${key}=${value}`),
      ],
      taints: configs.flatMap((config) => config?.registerWithTaints ?? []),
    };
  },

  plan(want, given) {
    const { node, spec, canChangeNodes } = want;
    if (!node || !canChangeNodes) return [];
    const changes = (action: string, subject: string, part: NodeUpdate): StepChange[] =>
      planNodeUpdate(node, part).map((text) => toDo(action, subject, text));
    const { labels: unlabelled = {}, removeTaints = [] } = dropped(want, node, given);
    return [
      ...Object.keys(unlabelled).flatMap((key) => changes('remove-label', key, { labels: { [key]: null } })),
      ...Object.entries(spec.labels).flatMap(([key, value]) =>
        changes('set-label', key, { labels: { [key]: value } }),
      ),
      ...removeTaints.flatMap((taint) => changes('remove-taint', taint.key, { removeTaints: [taint] })),
      // NoExecute evicts at once, whatever any disruption budget says.
      ...spec.taints.flatMap((taint) =>
        changes('set-taint', taint.key, { taints: [taint] }).map((change) => ({
          ...change,
          ...(taint.effect === 'NoExecute' && { interrupts: true }),
        })),
      ),
    ];
  },

  async stage(io, { want, state, changes, course }) {
    // With no previous copies kept, the new files erase the only trace of what is to be removed.
    if (want.node && changes.length > 0 && !course.revertible)
      return setAndRemove(io, want, want.node, state);
    if (!changes.some(({ action }) => action.startsWith('set-'))) return;
    // Otherwise the lack of this right would show only after the other changes, and roll them back.
    const [missing] = (await unlessForbidden(checkAccess(io.cluster, nodeRights.update, io.options))) ?? [];
    if (missing)
      throw errorFactory(errorCatalog)(
        'API_FORBIDDEN',
        `The credential may not ${describeRight(missing)}, to set labels or taints.`,
      );
  },

  apply: async (io, { want, state, course: { node } }) => node && setAndRemove(io, want, node, state),

  async undoInCluster({ cluster, options }, { want: { node, spec, nodeName }, changes }) {
    if (!node || changes.length === 0) return;
    const keys = (kind: string): string[] =>
      changes.filter(({ action }) => action.endsWith(kind)).map(({ subject }) => subject);
    const isChanged = ({ key }: Taint): boolean => keys('-taint').includes(key);
    const before = {
      labels: Object.fromEntries(keys('-label').map((key) => [key, node.labels[key] ?? null])),
      annotations: { [adminLabelsAnnotation]: node.annotations[adminLabelsAnnotation] ?? null },
      taints: node.taints.filter(isChanged),
      removeTaints: spec.taints.filter(isChanged),
    };
    await unlessForbidden(updateNode(cluster, nodeName, before, options));
  },

  commands({ nodeName, adminLabels }, shell) {
    const pairs = Object.entries(adminLabels).map(([key, value]) => `${key}=${value}`);
    return { now: pairs.length > 0 ? [shell.onCluster('node', 'label', nodeName, ...pairs)] : [] };
  },
};
