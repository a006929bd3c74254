import { printableLine, windowsPathKey, type Cancellable, type Host } from '@winnode/core';
import logsScript from '../../../../powershell/service/logs.ps1';
import { serviceError } from '../errors.js';

export interface ServiceLog {
  name: string;
  path: string;
  exists: boolean;
}

/** A part of a name is enough where it fits one log, as `exporter` does for windows_exporter. */
export function pickLog(listed: readonly ServiceLog[], name: string): ServiceLog {
  const wanted = name.toLowerCase();
  const exact = listed.find((log) => log.name.toLowerCase() === wanted);
  if (exact) return exact;
  // A service's log is listed a second time under its folder's name.
  const logs = listed.filter(
    ({ path }, index) =>
      listed.findIndex((log) => windowsPathKey(log.path) === windowsPathKey(path)) === index,
  );
  const fitting = logs.filter((log) => log.name.toLowerCase().includes(wanted));
  if (fitting.length === 1 && fitting[0]) return fitting[0];
  const services = logs.map((log) => printableLine(log.name)).sort();
  const problem = fitting.length > 1 ? `"${name}" fits several logs.` : `The host has no log of "${name}".`;
  throw serviceError('LOG_NOT_FOUND', problem, {
    hint:
      services.length > 0
        ? `It has logs of: ${services.join(', ')}`
        : 'It has no logs at all. Has it joined a cluster?',
    details: { services },
  });
}

export async function findLog(host: Host, name: string, { signal }: Cancellable): Promise<ServiceLog> {
  const { logs } = await host.call<{ logs: ServiceLog[] }>({
    scripts: [logsScript],
    function: 'Get-NodeLog',
    args: { Folder: 'C:\\var\\log' },
    administrator: true,
    signal,
  });
  return pickLog(logs, name);
}
