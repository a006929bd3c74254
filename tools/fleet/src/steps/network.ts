// The pod network on the host: its daemon, the configs made from its HNS network, and the tasks that keep both.
import { joinArguments, windowsPathKey } from '@winnode/core';
import {
  ensureHostNetwork,
  inspectHostNetwork,
  planHostNetwork,
  readHostNetwork,
  removeHostNetwork,
  type EnsureNetworkOptions,
  type HostNetworkState,
  type OverlayNetwork,
} from '@winnode/network';
import { nodeLayout, type HostRecord } from '@winnode/render';
import { removal } from '../engine/removal.js';
import { has, toDo, type Step, type Work } from '../engine/step.js';
import type { Change } from '../results.js';
import type { Io } from '../session/io.js';
import type { Found } from '../survey/found.js';
import type { WantedNode } from '../survey/want.js';
import { writtenPaths } from './readers.js';
import { readyTimeoutOf } from './waiting.js';

// The overlay sets it once its network exists, and so after the change that cuts SSH.
const overlayAnnotation = 'k8s.ovn.org/hybrid-overlay-distributed-router-gateway-mac';

function ensure(
  io: Io,
  network: OverlayNetwork,
  more: Pick<EnsureNetworkOptions, 'restart' | 'formerId'>,
): Promise<void> {
  return ensureHostNetwork(io.host, network, { ...io.options, timeoutMs: readyTimeoutOf(io), ...more });
}

/** flanneld announces its node only as it starts, so a Node that was made again needs a restart too. */
function daemonMustRestart({ spec, node }: WantedNode, earlier: readonly Change[]): boolean {
  const daemon = spec.network?.daemon;
  const written = writtenPaths(earlier).map(windowsPathKey);
  return (
    daemon !== undefined &&
    (node?.annotations[daemon.nodeAnnotation] === undefined ||
      daemon.reads.some((path) => written.includes(windowsPathKey(path))))
  );
}

const tasksOf = (network: OverlayNetwork | undefined): string[] =>
  [network?.task.name, network?.daemon?.task.name].filter((name) => name !== undefined);

interface Retired {
  tasks: string[];
  networks: string[];
}

/** Tasks go when the cluster's own DaemonSets take over. A network goes when flanneld is to make one of another name. */
function retired(had: Retired, wanted: OverlayNetwork | undefined): Retired {
  return {
    tasks: had.tasks.filter((name) => !tasksOf(wanted).includes(name)),
    networks: wanted?.daemon ? had.networks.filter((name) => name !== wanted.name) : [],
  };
}

function retiredBy({ spec, state }: WantedNode): Retired {
  const layouts = [state.record, state.previousRecord].flatMap((each) =>
    each ? nodeLayout(each.profile, each.network) : [],
  );
  const all = (list: keyof Retired): string[] => [...new Set(layouts.flatMap((layout) => layout[list]))];
  return retired({ tasks: all('tasks'), networks: all('networks') }, spec.network);
}

async function retire({ host, options }: Io, what: Retired): Promise<void> {
  if (what.tasks.length + what.networks.length > 0) await removeHostNetwork(host, what, options);
}

export const network: Step<HostNetworkState | undefined> = {
  id: 'network',
  inspect: async ({ host, options }, { spec }) =>
    spec.network && inspectHostNetwork(host, spec.network, options),

  plan(want, state, earlier) {
    const { network: wanted } = want.spec;
    const restart = daemonMustRestart(want, earlier);
    const { tasks, networks } = retiredBy(want);
    return [
      ...networks.map((name) => ({
        ...toDo('remove', name, `Remove the HNS network ${name}.`),
        disrupts: true,
      })),
      ...tasks.map((name) => ({
        ...toDo('remove', name, `Remove the start-up task ${name}.`),
        interrupts: true,
      })),
      ...(wanted && state ? planHostNetwork(wanted, state, { restart }) : []).map(
        ({ action, subject, text }) => ({
          ...toDo(action, subject, text),
          // The script restarts the service that reads a config.
          ...((action === 'write' || action === 'restart') && { interrupts: true }),
          ...(action === 'start' && { reason: `${subject} is not running` }),
          ...((action === 'start' || action === 'wait') && { fault: true }),
        }),
      ),
    ];
  },

  async apply(io, { want, changes }: Work<HostNetworkState | undefined>) {
    const { network: wanted } = want.spec;
    await retire(io, retiredBy(want));
    if (wanted)
      await io.step('network', () => ensure(io, wanted, { restart: has(changes, 'network', 'restart') }));
  },

  /** By the settings that the files step has restored. */
  async undo(io, { want, all }) {
    const touched = (change: Change): boolean =>
      /\\network\.json$/.test(change.subject) || change.action === 'finish';
    if (!has(all, 'network') && !(want.spec.network && all.some(touched))) return;
    const restored = await readHostNetwork(io.host, io.options);
    const { network: tried } = want.spec;
    await retire(
      io,
      retired({ tasks: tasksOf(tried), networks: tried?.daemon ? [tried.name] : [] }, restored),
    );
    if (restored) await ensure(io, restored, { restart: has(all, 'network', 'restart') });
  },

  commands({ nodeName, network: wanted }, shell) {
    if (!wanted) return {};
    const script = joinArguments([wanted.task.exe, ...wanted.task.args]);
    const wait = (...goal: string[]): string => shell.onCluster('node', 'wait', nodeName, '--for', ...goal);
    const run = (flags: string): string => shell.onHost('exec', '--', script + flags);
    return {
      now:
        wanted.plugin === 'ovn'
          ? [wait('registered', '--annotation', overlayAnnotation), run(' -Register')]
          : [run(' -Register -NoWait'), wait('ready'), run('')],
    };
  },
};

const hasNetwork = (record: HostRecord | undefined): boolean =>
  nodeLayout(record?.profile, record?.network).tasks.length > 0;

/** A Node turns Ready on the CNI config from before its reboot, while the plugin has yet to make its network again. */
export const networkAfterReboot: Step<{ settings: OverlayNetwork; formerId?: string } | undefined, Found> = {
  id: 'network',

  async inspect({ host, options }, { state: { record } }) {
    const settings = record && hasNetwork(record) ? await readHostNetwork(host, options) : undefined;
    if (settings?.plugin !== 'calico') return settings && { settings };
    // Calico's network outlives the boot, until its pod starts and makes a new one.
    return { settings, formerId: (await inspectHostNetwork(host, settings, options)).id };
  },

  async apply(io, { state }) {
    if (state) await io.step('network', () => ensure(io, state.settings, { formerId: state.formerId }));
  },
};

/** Calico's networks are its own, and stay. */
export const removeNetwork = removal('network', async ({ host, options }, { setUp, state: { record } }) => {
  if (!setUp || !hasNetwork(record)) return [];
  const { tasks, networks } = nodeLayout(record?.profile, record?.network);
  // With no readable record, only these settings know the name of Flannel's network.
  const settings = record ? undefined : await readHostNetwork(host, options);
  return removeHostNetwork(
    host,
    { tasks, networks: [...networks, ...(settings?.daemon ? [settings.name] : [])] },
    options,
  );
});
