import {
  converge,
  formatDuration,
  type ChangeOptions,
  type Host,
  type OperationOptions,
} from '@winnode/core';
import type { NodeLayout, OverlayNetwork } from '@winnode/render';
import script from '../../../../powershell/render/network.ps1';
import { extrasError } from './errors.js';
import { hasWork, type ExtraPlan, type Outcome } from './plan.js';
import { inspectTask, registerTask, taskProblem, unregisterTask, type TaskState } from './task.js';

export interface NetworkState {
  exists: boolean;
  /** Empty if there is no such endpoint. */
  sourceVip: string;
  /** The configs that are missing or do not fit the network. */
  staleConfigs: string[];
  task: TaskState;
}

export interface NetworkPlan extends ExtraPlan {
  runScript: boolean;
  registerTask: boolean;
}

export interface NetworkOptions extends ChangeOptions {
  /** How long the overlay service may take to make its network. The default is five minutes. */
  waitMs?: number;
}

export interface NetworkRemovalPlan extends ExtraPlan {
  tasks: string[];
  networks: string[];
}

// A silent drop shows only when keepalives fail, and the call that it orphans holds the lock for this long.
const longestWaitSeconds = 20;

export async function inspectNetwork(
  host: Host,
  network: OverlayNetwork,
  options: OperationOptions = {},
): Promise<NetworkState> {
  const [overlay, task] = await Promise.all([
    host.call<Omit<NetworkState, 'task'>>({
      scripts: [script],
      function: 'Get-OverlayState',
      args: { Settings: network },
      signal: options.signal,
    }),
    inspectTask(host, network.task.name, options),
  ]);
  return { ...overlay, task };
}

export function planNetwork(network: OverlayNetwork, state: NetworkState): NetworkPlan {
  const scriptChanges = [
    ...(state.exists ? [] : [`Wait for the HNS network ${network.name}.`]),
    ...(state.sourceVip ? [] : ["Make kube-proxy's source VIP endpoint."]),
    ...state.staleConfigs.map((path) => `Write ${path}.`),
  ];
  const problem = taskProblem(network.task, state.task);
  return {
    runScript: scriptChanges.length > 0,
    registerTask: problem !== undefined,
    changes: [
      ...scriptChanges,
      ...(problem ? [`Register the start-up task ${network.task.name}, which ${problem}.`] : []),
    ],
  };
}

async function runScript(
  host: Host,
  network: OverlayNetwork,
  deadline: number,
  signal?: AbortSignal,
): Promise<boolean> {
  for (;;) {
    const secondsLeft = Math.max(0, Math.ceil((deadline - Date.now()) / 1000));
    const { exists } = await host.call<{ exists: boolean }>({
      scripts: [script],
      function: 'Sync-OverlayNetwork',
      args: { Settings: network, WaitSeconds: Math.min(secondsLeft, longestWaitSeconds) },
      lock: 'network',
      timeoutMs: 5 * 60_000,
      signal,
    });
    if (exists || Date.now() >= deadline) return exists;
  }
}

/** The node's files must be in place and the overlay service started. Making its network cuts SSH once. */
export function ensureNetwork(
  host: Host,
  network: OverlayNetwork,
  options: NetworkOptions = {},
): Promise<Outcome<NetworkPlan>> {
  const { waitMs = 5 * 60_000, signal } = options;
  let deadline: number | undefined;
  return converge<NetworkPlan>(host, options, {
    plan: async () => planNetwork(network, await inspectNetwork(host, network, options)),
    hasWork,
    async apply(plan) {
      deadline ??= Date.now() + waitMs;
      const [, exists] = await Promise.all([
        plan.registerTask ? registerTask(host, network.task, options) : undefined,
        plan.runScript ? runScript(host, network, deadline, signal) : true,
      ]);
      if (!exists) {
        throw extrasError(
          'OVERLAY_MISSING',
          `There is no HNS network ${network.name} after ${formatDuration(waitMs)}.`,
        );
      }
    },
  });
}

/** The overlay service must be gone, or it makes its networks again. Removing them cuts SSH. */
export function removeNetwork(
  host: Host,
  layout: Pick<NodeLayout, 'tasks' | 'networks'>,
  options: ChangeOptions = {},
): Promise<Outcome<NetworkRemovalPlan>> {
  const common = { scripts: [script], args: { Names: layout.networks }, signal: options.signal };
  return converge<NetworkRemovalPlan>(host, options, {
    async plan() {
      const [{ names: networks }, ...states] = await Promise.all([
        host.call<{ names: string[] }>({ ...common, function: 'Get-PresentHnsNetwork' }),
        ...layout.tasks.map((name) => inspectTask(host, name, options)),
      ]);
      const tasks = layout.tasks.filter((_, index) => states[index]?.exists);
      const changes = [
        ...tasks.map((name) => `Remove the start-up task ${name}.`),
        ...networks.map((name) => `Remove the HNS network ${name}.`),
      ];
      return { tasks, networks, changes };
    },
    hasWork,
    async apply({ tasks, networks }) {
      await Promise.all([
        ...tasks.map((name) => unregisterTask(host, name, options)),
        ...(networks.length > 0
          ? [host.call({ ...common, function: 'Remove-NamedHnsNetwork', lock: 'network' })]
          : []),
      ]);
    },
  });
}
