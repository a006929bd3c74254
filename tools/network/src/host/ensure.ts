import { formatDuration, printable, resumeAfterDrop, type Host, type OperationOptions } from '@winnode/core';
import daemonScript from '../../../../powershell/network/daemon.ps1';
import script from '../../../../powershell/network/network.ps1';
import { networkError } from '../errors.js';
import { plugins } from '../plugins.js';
import { settingsPath, type OverlayNetwork } from './settings.js';
import { inspectHostNetwork, planHostNetwork } from './state.js';
import { registerTask } from './task.js';

export interface EnsureNetworkOptions extends OperationOptions {
  /** How long the HNS network may take to appear. */
  timeoutMs: number;
  /** Restart the daemon although its fingerprint is right. */
  restart?: boolean;
  /** The HNS network with this id is about to be replaced, and does not count. */
  formerId?: string;
}

// A silent drop shows only when keepalives fail, and the call that it orphans holds the lock for this long.
const longestWaitSeconds = 20;

function missing({ plugin = 'ovn' }: OverlayNetwork, message: string): Error {
  return networkError('OVERLAY_MISSING', message, { hint: plugins[plugin].hint });
}

/** What the host was given last. */
export async function readHostNetwork(
  host: Host,
  options: OperationOptions = {},
): Promise<OverlayNetwork | undefined> {
  const text = await resumeAfterDrop(host, options, () =>
    host.files.read(settingsPath, { signal: options.signal, maxBytes: 1024 * 1024 }),
  );
  try {
    return text && (JSON.parse(text.toString()) as OverlayNetwork);
  } catch {
    // `bootstrap` repairs the file, which must block no other command.
    return undefined;
  }
}

async function awaitNetwork(
  host: Host,
  network: OverlayNetwork,
  deadline: number,
  options: EnsureNetworkOptions,
): Promise<void> {
  for (;;) {
    const secondsLeft = Math.max(0, Math.ceil((deadline - Date.now()) / 1000));
    const { exists, problem } = await host.call<{ exists: boolean; problem?: string }>({
      scripts: [script],
      function: 'Sync-OverlayNetwork',
      args: {
        Settings: { ...network, formerId: options.formerId },
        WaitSeconds: Math.min(secondsLeft, longestWaitSeconds),
      },
      lock: 'network',
      timeoutMs: 5 * 60_000,
      signal: options.signal,
    });
    if (exists) return;
    if (Date.now() < deadline) continue;
    const message = `There is no HNS network ${network.name} after ${formatDuration(options.timeoutMs)}.`;
    throw missing(network, [message, printable(problem ?? '')].join(' ').trim());
  }
}

/** Reads the host, starts its daemon, waits for its HNS network and writes the configs. Making a network cuts SSH. */
export function ensureHostNetwork(
  host: Host,
  network: OverlayNetwork,
  options: EnsureNetworkOptions,
): Promise<void> {
  const { daemon, task } = network;
  const deadline = Date.now() + options.timeoutMs;
  let { restart } = options;
  return resumeAfterDrop(host, options, async () => {
    const changes = planHostNetwork(network, await inspectHostNetwork(host, network, options), { restart });
    const concerns = (subject: string): boolean => changes.some((change) => change.subject === subject);
    if (daemon && concerns(daemon.task.name))
      await registerTask(host, daemon.task, { ...options, endless: true });
    if (daemon && concerns(daemon.name)) {
      const Restart = changes.some(({ action }) => action === 'start' || action === 'restart');
      const { problem } = await host.call<{ problem?: string }>({
        scripts: [script, daemonScript],
        function: 'Sync-Daemon',
        args: { Daemon: daemon, Restart },
        lock: 'network',
        signal: options.signal,
      });
      if (problem) throw missing(network, problem);
      restart = false;
    }
    await Promise.all([
      concerns(task.name) && registerTask(host, task, options),
      (options.formerId !== undefined || changes.some(({ action }) => action !== 'register')) &&
        awaitNetwork(host, network, deadline, options),
    ]);
  });
}
