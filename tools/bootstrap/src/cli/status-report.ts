import type { HostResult, StatusOutcome, StatusResult } from '@winnode/fleet';
import { fitTable } from './fit-table.js';
import type { Section } from './report.js';

type Host = HostResult<StatusOutcome>;

const hourMs = 3_600_000;

function timeLeft(expiresAt: string, now: number): string {
  const hours = (Date.parse(expiresAt) - now) / hourMs;
  if (hours <= 0) return 'expired';
  return hours < 48 ? `in ${Math.ceil(hours)}h` : `in ${Math.floor(hours / 24)}d`;
}

export function statusTable(hosts: readonly Host[], width: number | undefined, now = Date.now()): string {
  const rows = [
    ['HOST', 'NODE', 'STATE', 'VERSION', 'WINDOWS', 'CERT ENDS'],
    ...hosts.map((host) => [
      host.target,
      host.nodeName ?? '-',
      host.summary,
      host.kubeletVersion || '-',
      host.windowsBuild === undefined ? '-' : `${host.windowsBuild}.${host.windowsRevision}`,
      host.certificateExpiresAt === undefined ? '-' : timeLeft(host.certificateExpiresAt, now),
    ]),
  ];
  return fitTable(rows, width, ['NODE']);
}

export function unaccountedSection({ hosts, unaccountedNodes = [] }: StatusResult): Section {
  const unknown = hosts.filter(({ nodeName }) => nodeName === undefined).map(({ target }) => target);
  const doubt =
    unknown.length > 0
      ? [`One of them may belong to ${unknown.join(' or ')}, whose node name could not be read.`]
      : [];
  return {
    heading: 'Windows Nodes that no host accounts for',
    lines: unaccountedNodes.length > 0 ? [unaccountedNodes.join(', '), ...doubt] : [],
  };
}
