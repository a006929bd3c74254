import { readFileSync, readlinkSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { systemCodeOf } from '../errors.js';

/** How long a lease lasts without being renewed. */
export const leaseLifetimeMs = 30_000;

export interface LeaseRecord {
  version: 1 | 2;
  id: string;
  user: string;
  machine: string;
  pid: number;
  /** Where `pid` has its meaning. Version 1 lacks it. */
  pidSpace?: string;
  since: string;
  /** By the holder's clock. Clocks differ, so a run elsewhere goes by how long the file has stayed the same. */
  expires: string;
}

function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no name.
    return 'unknown';
  }
}

/** Containers and cloned machines share host names, but not a kernel's boot and a PID namespace as well. */
function pidSpace(): string | undefined {
  if (process.platform !== 'linux') return process.platform;
  try {
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    return undefined;
  }
}

export function encodeLease(id: string, since: Date): Buffer {
  const record: LeaseRecord = {
    version: 2,
    id,
    user: localUser(),
    machine: hostname(),
    pid: process.pid,
    pidSpace: pidSpace(),
    since: since.toISOString(),
    expires: new Date(Date.now() + leaseLifetimeMs).toISOString(),
  };
  return Buffer.from(JSON.stringify(record));
}

/** Undefined for a file that is still being written, or whose writer died half-way. */
export function decodeLease(content: Buffer | undefined): LeaseRecord | undefined {
  try {
    const record = JSON.parse(String(content)) as Partial<LeaseRecord>;
    return typeof record.id === 'string' ? (record as LeaseRecord) : undefined;
  } catch {
    return undefined;
  }
}

export function describeHolder(record: LeaseRecord | undefined): string {
  return record
    ? `${record.user}@${record.machine} (process ${record.pid}, since ${record.since})`
    : 'another run';
}

/**
 * True only when the holder's process would be visible from here, and is gone. A record that does not say
 * where its pid belongs must also have expired, which that of a live holder in another container has not.
 */
export function isKnownDead(record: LeaseRecord): boolean {
  const { machine, pid, expires } = record;
  if (machine !== hostname() || !(pid > 0)) return false;
  const mayLiveUnseen =
    record.pidSpace === undefined ? Date.parse(expires) > Date.now() : record.pidSpace !== pidSpace();
  if (mayLiveUnseen) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return systemCodeOf(error) === 'ESRCH';
  }
}
