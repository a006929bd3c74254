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

/** The kubelet's settings say what it registered with. This lists the labels that a kubelet may not set. */
const adminLabelsAnnotation = 'winnode/labels';
const storedLabels = z.object({ version: z.literal(1), labels: z.record(z.string(), z.string()) });
const kubeletConfig = z.object({
  registerWithTaints: z.array(
    z.object({ key: z.string(), value: z.string().optional(), effect: z.string() }),
  ),
});

const sameKind = (one: Taint, other: Taint): boolean => one.key === other.key && one.effect === other.effect;

function kubeletFlag(
  services: readonly { name: string; args?: string[] }[] | undefined,
  flag: string,
): string {
  const args = services?.find(({ name }) => name === 'kubelet')?.args ?? [];
  return args.find((argument) => argument.startsWith(`${flag}=`))?.slice(flag.length + 1) ?? '';
}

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

/** The list goes in the same write as the labels, so it is never out of step with them. */
async function update(
  io: Io,
  { spec, nodeName }: WantedNode,
  node: NodeSummary,
  removed: NodeUpdate,
): Promise<void> {
  const wanted = { ...removed, labels: { ...removed.labels, ...spec.labels }, taints: spec.taints };
  if (planNodeUpdate(node, wanted).length === 0) return;
  const list =
    Object.keys(spec.adminLabels).length > 0
      ? JSON.stringify({ version: 1, labels: spec.adminLabels })
      : null;
  await updateNode(
    io.cluster,
    nodeName,
    { ...wanted, annotations: { [adminLabelsAnnotation]: list } },
    io.options,
  );
}

export const labels: Step<Given> = {
  id: 'labels',
  optional: true,

  async inspect({ host, options }, { spec, state, node }) {
    if (!node) return { labels: [], taints: [] };
    const { current, previous } = await host.call<Record<'current' | 'previous', string | null>>({
      scripts: [script],
      function: 'Get-KubeletConfigText',
      args: { Path: kubeletFlag(spec.services, '--config') },
      signal: options.signal,
    });
    const configs = await Promise.all([current, previous].map((text) => read(kubeletConfig, text)));
    const admin = await read(storedLabels, node.annotations[adminLabelsAnnotation]);
    return {
      labels: [
        ...[state.record, state.previousRecord].flatMap((record) =>
          kubeletFlag(record?.services, '--node-labels').split(','),
        ),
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

  /** Otherwise the lack of this right would show only after the kubelet's restart, and roll it back. */
  async stage({ cluster, options }, { changes }) {
    if (!changes.some(({ action }) => action.startsWith('set-'))) return;
    const [missing] = (await unlessForbidden(checkAccess(cluster, nodeRights.update, options))) ?? [];
    if (missing)
      throw errorFactory(errorCatalog)(
        'API_FORBIDDEN',
        `The credential may not ${describeRight(missing)}, to set labels or taints.`,
      );
  },

  async apply(io, { want, state, course: { node } }) {
    if (!node) return;
    const removed = dropped(want, node, state);
    const unset = planNodeUpdate(node, { labels: want.spec.labels, taints: want.spec.taints });
    const updating = async (): Promise<true> => (await update(io, want, node, removed), true);
    if (want.canChangeNodes && (await (unset.length > 0 ? updating() : unlessForbidden(updating())))) return;
    const left = planNodeUpdate(node, removed);
    if (left.length > 0)
      io.run.warn(`This credential cannot change a Node. With winnode node label, ${left.join(', and ')}.`);
  },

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
    await updateNode(cluster, nodeName, before, options);
  },

  commands({ nodeName, adminLabels }, shell) {
    const pairs = Object.entries(adminLabels).map(([key, value]) => `${key}=${value}`);
    return { now: pairs.length > 0 ? [shell.onCluster('node', 'label', nodeName, ...pairs)] : [] };
  },
};
