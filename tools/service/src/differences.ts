import { formatDuration, redact } from '@winnode/core';
import { isDeepStrictEqual } from 'node:util';
import { argumentChanges, maskedCommandLine, type ArgumentChange } from './argument-changes.js';
import { serviceKey } from './check.js';
import { startTypeOf, type InstalledService, type ServiceRecord } from './inspect.js';
import { decodeRecovery, restartDelays, type Recovery } from './recovery.js';
import type { WantedService } from './wanted.js';

export type ServiceField =
  | 'commandLine'
  | 'environment'
  | 'start'
  | 'dependsOn'
  | 'description'
  | 'recovery'
  | 'firewall'
  | 'logFile'
  /** Its environment holds a secret, and ordinary users can read its registry key. */
  | 'keyAccess'
  | 'state'
  /** The host's record of what it was started with is missing or out of date. That restarts nothing. */
  | 'startRecord'
  /** It runs with older files or settings, or was marked for a restart. */
  | 'restartOwed'
  | 'forced'
  | 'markedForDeletion';

export interface ServiceDifference {
  field: ServiceField;
  from?: string;
  to?: string;
  /** For `environment`: the variables that differ. Values are never shown. */
  names?: string[];
  /** For the `commandLine` of a service that exists: the arguments that differ, with secrets masked. */
  arguments?: ArgumentChange[];
}

const onlySystemAndAdministrators = /D:P[A-Z]*(?:\(A;[A-Z]*;\w+;;;(?:SY|BA)\))+(?:S:|$)/;

function compare(field: ServiceField, from: string, to: string, same = from === to): ServiceDifference[] {
  return same ? [] : [{ field, from: redact(from), to: redact(to) }];
}

function compareSets(
  field: ServiceField,
  from: readonly string[],
  to: readonly string[],
): ServiceDifference[] {
  const same = isDeepStrictEqual(new Set(from.map(serviceKey)), new Set(to.map(serviceKey)));
  return compare(field, from.join(', '), to.join(', '), same);
}

function commandLineDifference(wanted: WantedService, found: InstalledService | null): ServiceDifference[] {
  const [from, to] = [found?.commandLine ?? '', wanted.commandLine];
  if (from === to) return [];
  const shown = { from: maskedCommandLine(from), to: maskedCommandLine(to) };
  return [{ field: 'commandLine', ...shown, ...(found && { arguments: argumentChanges(from, to) }) }];
}

function environmentDifference(wanted: WantedService, found: InstalledService | null): ServiceDifference[] {
  const all = [...wanted.environment, ...(found?.environment ?? [])];
  const unmatched = all.filter(({ sha256 }) => all.filter((other) => other.sha256 === sha256).length !== 2);
  const names = [...new Set(unmatched.map(({ name }) => name))];
  return names.length === 0 ? [] : [{ field: 'environment', names }];
}

function recoveryDifference(
  { recovery }: WantedService,
  found: InstalledService | null,
): ServiceDifference[] {
  const actual = decodeRecovery(found?.failureActions ?? '');
  const flagIsRight = (found?.failureFlag ?? false) === recovery.actions.length > 0;
  const delays = (of: Recovery): string => restartDelays(of).map(formatDuration).join(',');
  return compare(
    'recovery',
    delays(actual),
    delays(recovery),
    flagIsRight && isDeepStrictEqual(actual, recovery),
  );
}

function firewallDifference({ ports }: WantedService, rule: ServiceRecord['firewall']): ServiceDifference[] {
  if (rule && !rule.allows) return compare('firewall', 'a disabled or altered rule', ports.join(', '));
  return compareSets('firewall', rule?.ports ?? [], ports);
}

/** How the stored settings differ. With no service, that is all that the definition sets. */
export function settingDifferences(
  wanted: WantedService,
  found: InstalledService | null,
  rule: ServiceRecord['firewall'],
): ServiceDifference[] {
  const exposed = wanted.secret && !onlySystemAndAdministrators.test(found?.keySddl ?? '');
  return [
    ...commandLineDifference(wanted, found),
    ...environmentDifference(wanted, found),
    ...compare('start', found ? startTypeOf(found) : '', wanted.start),
    ...compareSets('dependsOn', found?.dependsOn ?? [], wanted.dependsOn),
    ...compare('description', found?.description ?? '', wanted.description),
    ...recoveryDifference(wanted, found),
    ...firewallDifference(wanted, rule),
    ...compare('logFile', found?.logFile ?? '', wanted.logFile),
    ...(exposed ? [{ field: 'keyAccess' as const }] : []),
  ];
}
