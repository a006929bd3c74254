import {
  formatBytes,
  formatDuration,
  printable,
  type Host,
  type HostFacts,
  type OperationOptions,
} from '@winnode/core';
import script from '../../../powershell/connect/facts.ps1';

type ReportedFacts = Omit<HostFacts, 'clockSkewMs'> & { clockMs: number };

/** The host read its clock at some time between question and answer. Only what that cannot explain is skew. */
export function clockSkew(hostMs: number, askedMs: number, answeredMs: number): number {
  return hostMs < askedMs ? hostMs - askedMs : Math.max(0, hostMs - answeredMs);
}

/** Windows hides the addresses, UUID, memory and disk from a user who is no administrator: they are then empty or 0. */
export async function inspectFacts(host: Host, { signal }: OperationOptions = {}): Promise<HostFacts> {
  const askedMs = Date.now();
  const { clockMs, primaryAddress, ...facts } = await host.call<ReportedFacts>({
    scripts: [script],
    function: 'Get-HostFacts',
    signal,
  });
  return {
    ...facts,
    ...(primaryAddress ? { primaryAddress } : {}),
    clockSkewMs: clockSkew(clockMs, askedMs, Date.now()),
  };
}

export function factRows(facts: HostFacts): string[][] {
  const { os, clockSkewMs: skew } = facts;
  const addresses = facts.addresses.map((each) =>
    each === facts.primaryAddress ? `${each} (primary)` : each,
  );
  const rows = {
    'Host name': [facts.hostName, facts.dnsSuffix].filter(Boolean).join('.'),
    ...(facts.cloudName && { 'Cloud name': facts.cloudName }),
    Windows: `${os.name}, ${os.version}.${os.revision}, ${facts.architecture}`,
    PowerShell: facts.powerShellVersion,
    User: `${facts.user} (${facts.administrator ? 'administrator' : 'not an administrator'})`,
    Addresses: addresses.join(', '),
    Processors: String(facts.processors),
    Memory: facts.memoryBytes ? formatBytes(facts.memoryBytes) : '',
    'Free disk': facts.freeBytes || facts.administrator ? formatBytes(facts.freeBytes) : '',
    Clock:
      Math.abs(skew) < 1000
        ? 'in step'
        : `${formatDuration(Math.abs(skew))} ${skew > 0 ? 'ahead' : 'behind'}`,
    'Machine id': facts.machineId,
  };
  return Object.entries(rows).map(([name, value]) => [name, printable(value) || 'unknown']);
}
