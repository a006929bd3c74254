// What a host has of its network, and what it lacks.
import type { Host, OperationOptions } from '@winnode/core';
import daemonScript from '../../../../powershell/network/daemon.ps1';
import script from '../../../../powershell/network/network.ps1';
import type { NetworkDaemon, OverlayNetwork, StartupTask } from './settings.js';
import { inspectTask, taskProblem, type TaskState } from './task.js';

interface DaemonState {
  running: boolean;
  /** It started with the files and arguments that it should have. */
  current: boolean;
  portOpen: boolean;
  task: TaskState;
}

export interface HostNetworkState {
  exists: boolean;
  /** Of the HNS network. */
  id: string;
  /** Empty if there is none yet. */
  sourceVip: string;
  /** The configs that are missing or do not fit the network. */
  staleConfigs: string[];
  task: TaskState;
  daemon?: DaemonState;
}

export interface HostNetworkChange {
  action: 'wait' | 'create' | 'write' | 'register' | 'open' | 'start' | 'restart' | 'remove';
  subject: string;
  text: string;
}

export async function inspectHostNetwork(
  host: Host,
  network: OverlayNetwork,
  { signal }: OperationOptions = {},
): Promise<HostNetworkState> {
  const { daemon } = network;
  const [state, task, process, daemonTask] = await Promise.all([
    host.call<Pick<HostNetworkState, 'exists' | 'id' | 'sourceVip' | 'staleConfigs'>>({
      scripts: [script],
      function: 'Get-OverlayState',
      args: { Settings: network },
      signal,
    }),
    inspectTask(host, network.task.name, { signal }),
    daemon &&
      host.call<Omit<DaemonState, 'task'>>({
        scripts: [script, daemonScript],
        function: 'Get-DaemonState',
        args: { Daemon: daemon },
        signal,
      }),
    daemon && inspectTask(host, daemon.task.name, { signal }),
  ]);
  return { ...state, task, ...(process && daemonTask && { daemon: { ...process, task: daemonTask } }) };
}

const change = (action: HostNetworkChange['action'], subject: string, text: string): HostNetworkChange[] => [
  { action, subject, text },
];

function planTask(task: StartupTask, state: TaskState): HostNetworkChange[] {
  const problem = taskProblem(task, state);
  return problem
    ? change('register', task.name, `Register the start-up task ${task.name}, which ${problem}.`)
    : [];
}

function planDaemon(
  { name, task, udpPort }: NetworkDaemon,
  state: DaemonState,
  restart: boolean,
): HostNetworkChange[] {
  const isOutdated = state.running && (restart || !state.current);
  return [
    ...(state.portOpen ? [] : change('open', name, `Open UDP port ${udpPort} in the firewall.`)),
    ...planTask(task, state.task),
    ...(state.running ? [] : change('start', name, `Start ${name}.`)),
    ...(isOutdated ? change('restart', name, `Restart ${name}.`) : []),
  ];
}

/** Pure. `restart` says that a file of the daemon is about to be repaired. */
export function planHostNetwork(
  { name, task, daemon, vipEndpoint, vipOffset }: OverlayNetwork,
  state: HostNetworkState,
  { restart = false }: { restart?: boolean } = {},
): HostNetworkChange[] {
  const vip =
    vipEndpoint === undefined
      ? change('create', 'source VIP', "Make kube-proxy's source VIP endpoint.")
      : change('wait', vipEndpoint, `Wait for the HNS endpoint ${vipEndpoint}.`);
  return [
    ...(daemon && state.daemon ? planDaemon(daemon, state.daemon, restart) : []),
    ...(state.exists ? [] : change('wait', name, `Wait for the HNS network ${name}.`)),
    ...(state.sourceVip || vipOffset !== undefined ? [] : vip),
    ...state.staleConfigs.flatMap((path) =>
      path.endsWith('@SOURCE_VIP@')
        ? change('create', 'source VIP', "Keep kube-proxy's source VIP from pods.")
        : change('write', path, `Write ${path}.`),
    ),
    ...planTask(task, state.task),
  ];
}
