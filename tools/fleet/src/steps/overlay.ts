// OpenShift's pod network on the host: the HNS network, the configs made from it, and the task that remakes them.
import { formatDuration, joinArguments, resumeAfterDrop } from '@winnode/core';
import { nodeLayout, type OverlayNetwork } from '@winnode/render';
import script from '../../../../powershell/render/network.ps1';
import { removal } from '../engine/removal.js';
import { toDo, type Step, type StepChange } from '../engine/step.js';
import { fleetError } from '../errors.js';
import type { Io } from '../session/io.js';
import { inspectTask, registerTask, taskProblem, unregisterTask, type TaskState } from './overlay-task.js';
import { readyTimeoutOf } from './waiting.js';

interface OverlayState {
  exists: boolean;
  /** Empty if there is no such endpoint. */
  sourceVip: string;
  /** The configs that are missing or do not fit the network. */
  staleConfigs: string[];
  task: TaskState;
}

// A silent drop shows only when keepalives fail, and the call that it orphans holds the lock for this long.
const longestWaitSeconds = 20;
// The overlay sets it once its network exists, and so after the change that cuts SSH.
const overlayAnnotation = 'k8s.ovn.org/hybrid-overlay-distributed-router-gateway-mac';

async function inspectOverlay({ host, options }: Io, network: OverlayNetwork): Promise<OverlayState> {
  const [overlay, task] = await Promise.all([
    host.call<Omit<OverlayState, 'task'>>({
      scripts: [script],
      function: 'Get-OverlayState',
      args: { Settings: network },
      signal: options.signal,
    }),
    inspectTask(host, network.task.name, options),
  ]);
  return { ...overlay, task };
}

function planOverlay({ name, task }: OverlayNetwork, state: OverlayState): StepChange[] {
  const problem = taskProblem(task, state.task);
  return [
    ...(state.exists ? [] : [toDo('wait', name, `Wait for the HNS network ${name}.`)]),
    ...(state.sourceVip ? [] : [toDo('create', 'source VIP', "Make kube-proxy's source VIP endpoint.")]),
    // The script restarts the service that reads a config.
    ...state.staleConfigs.map((path) => ({ ...toDo('write', path, `Write ${path}.`), interrupts: true })),
    ...(problem
      ? [toDo('register', task.name, `Register the start-up task ${task.name}, which ${problem}.`)]
      : []),
  ];
}

async function runScript({ host, options }: Io, network: OverlayNetwork, deadline: number): Promise<boolean> {
  for (;;) {
    const secondsLeft = Math.max(0, Math.ceil((deadline - Date.now()) / 1000));
    const { exists } = await host.call<{ exists: boolean }>({
      scripts: [script],
      function: 'Sync-OverlayNetwork',
      args: { Settings: network, WaitSeconds: Math.min(secondsLeft, longestWaitSeconds) },
      lock: 'network',
      timeoutMs: 5 * 60_000,
      signal: options.signal,
    });
    if (exists || Date.now() >= deadline) return exists;
  }
}

/** The host is read again, as the overlay service has started since the plan. Making its network cuts SSH once. */
function ensureOverlay(io: Io, network: OverlayNetwork): Promise<void> {
  const { host, options } = io;
  const deadline = Date.now() + readyTimeoutOf(io);
  return resumeAfterDrop(host, options, async () => {
    const actions = planOverlay(network, await inspectOverlay(io, network)).map(({ action }) => action);
    const [, exists] = await Promise.all([
      actions.includes('register') ? registerTask(host, network.task, options) : undefined,
      actions.some((action) => action !== 'register') ? runScript(io, network, deadline) : true,
    ]);
    if (exists) return;
    throw fleetError(
      'OVERLAY_MISSING',
      `There is no HNS network ${network.name} after ${formatDuration(readyTimeoutOf(io))}.`,
    );
  });
}

export const overlay: Step<OverlayState | undefined> = {
  id: 'overlay',
  inspect: async (io, { spec }) => spec.network && inspectOverlay(io, spec.network),
  plan: ({ spec }, state) => (spec.network && state ? planOverlay(spec.network, state) : []),

  async apply(
    io,
    {
      want: {
        spec: { network },
      },
    },
  ) {
    if (network) await io.step('network', () => ensureOverlay(io, network));
  },

  /** By the settings that the files step has restored. */
  async undo(io, { want: { spec }, all }) {
    const path = spec.files.find((file) => file.path.endsWith('\\network.json'))?.path;
    if (path === undefined || !all.some(({ subject }) => subject === path)) return;
    const restored = await io.host.files.read(path, { ...io.options, maxBytes: 1024 * 1024 });
    if (restored) await ensureOverlay(io, JSON.parse(restored.toString()) as OverlayNetwork);
  },

  commands: ({ nodeName, network }, shell) => ({
    now: network && [
      shell.onCluster('node', 'wait', nodeName, '--for', 'registered', '--annotation', overlayAnnotation),
      shell.onHost('exec', '--', `${joinArguments([network.task.exe, ...network.task.args])} -Register`),
    ],
  }),
};

/** Removing the networks cuts SSH. */
export const removeOverlay = removal('overlay', async ({ host, options }, { setUp, state }) => {
  const layout = nodeLayout(state.record?.profile);
  if (!setUp || layout.networks.length === 0) return [];
  const common = { scripts: [script], args: { Names: layout.networks }, signal: options.signal };
  let first: StepChange[] | undefined;
  return resumeAfterDrop(host, options, async () => {
    const [{ names: networks }, ...states] = await Promise.all([
      host.call<{ names: string[] }>({ ...common, function: 'Get-PresentHnsNetwork' }),
      ...layout.tasks.map((name) => inspectTask(host, name, options)),
    ]);
    const tasks = layout.tasks.filter((_, index) => states[index]?.exists);
    first ??= [
      ...tasks.map((name) => ({
        action: 'remove',
        subject: name,
        text: `Remove the start-up task ${name}.`,
      })),
      ...networks.map((name) => ({
        action: 'remove',
        subject: name,
        text: `Remove the HNS network ${name}.`,
      })),
    ];
    if (options.dryRun) return first;
    await Promise.all([
      ...tasks.map((name) => unregisterTask(host, name, options)),
      ...(networks.length > 0
        ? [host.call({ ...common, function: 'Remove-NamedHnsNetwork', lock: 'network' })]
        : []),
    ]);
    return first;
  });
});
