import { hostLogger } from '../operation.js';
import { randomUUID } from 'node:crypto';
import { coreError } from '../error-catalog.js';
import { isWinnodeError, type WinnodeError } from '../errors.js';
import { printable } from '../redact.js';
import { raceAbort, sleep, withDeadline } from '../waiting.js';
import { lockFolder, type Connection, type LeaseOptions } from './host.js';
import { decodeLease, describeHolder, encodeLease, isKnownDead, leaseLifetimeMs } from './lease-record.js';
import { resumeAfterDrop } from './resume.js';

const leasePath = `${lockFolder}\\lease.json`;
const renewEveryMs = 5000;
const trustedForMs = leaseLifetimeMs / 2;
const pollEveryMs = 500;
const halfWrittenLifetimeMs = 3000;
const defaultWaitMs = 15 * 60_000;
const releaseTimeoutMs = 10_000;
const hurriedReleaseTimeoutMs = 1500;
const maxRefusedWrites = 8;

/** One run's hold on a host: a file that it renews over SFTP, and that lapses when the run dies. */
export class Lease {
  private readonly id = randomUUID();
  private since = new Date();
  private holder: string | undefined;
  private readonly stopRenewing = new AbortController();
  private renewing: Promise<void> = Promise.resolve();
  private renewal: Promise<void> | undefined;
  /** By the wall clock, which unlike the other runs on while this machine sleeps. */
  private renewedAt = Infinity;
  /** A renewal empties the file first, so one that was cut off may have left it without our id. */
  private isHalfWritten = false;
  /** Set once the file is found to be gone, or another run's. */
  lost: WinnodeError | undefined;

  constructor(private readonly host: Connection) {}

  /** Resolves with whether another run came first. */
  async acquire(options: LeaseOptions): Promise<boolean> {
    const deadline = {
      timeoutMs: options.leaseWaitMs ?? defaultWaitMs,
      what: 'Waiting',
      signal: options.signal,
    };
    try {
      await withDeadline(deadline, (signal) =>
        resumeAfterDrop(this.host, { ...options, signal }, () => this.takeWhenFree({ ...options, signal })),
      );
    } catch (error) {
      if (!this.holder || !isWinnodeError(error, 'TIMEOUT')) throw error;
      throw coreError('HOST_BUSY', `The host is held by ${this.holder}.`, { host: this.host.name });
    }
    this.renewedAt = Date.now();
    this.renewing = this.renewUntilStopped(this.stopRenewing.signal);
    return this.holder !== undefined;
  }

  /** The run has been out of touch for so long that another may have taken over. */
  get isInDoubt(): boolean {
    return this.lost !== undefined || Date.now() - this.renewedAt > trustedForMs;
  }

  /** Rejects unless the lease is still this run's. */
  async confirm(signal: AbortSignal | undefined): Promise<void> {
    if (!this.lost) await raceAbort(this.renew(), signal);
    if (this.lost) throw this.lost;
  }

  /** For a run with nothing to change, which never takes the lease. */
  async removeIfDead(signal: AbortSignal | undefined): Promise<void> {
    const record = this.host.connected ? decodeLease(await this.read(signal)) : undefined;
    if (record && isKnownDead(record)) await this.host.files.remove(leasePath, { signal });
  }

  /** A lease that cannot be removed lapses by itself, so this never fails. */
  async release({ hurry }: { hurry: boolean }): Promise<void> {
    const timeoutMs = hurry ? hurriedReleaseTimeoutMs : releaseTimeoutMs;
    this.stopRenewing.abort();
    await withDeadline({ timeoutMs, what: 'Releasing the host' }, async (signal) => {
      await raceAbort(Promise.allSettled([this.renewing, this.renewal]), signal);
      await resumeAfterDrop(this.host, { signal }, async () => {
        while (this.isOurs(await this.read(signal))) {
          if (await this.tryRemove(signal)) return;
        }
      });
    }).catch(() => undefined);
  }

  private isOurs(content: Buffer | undefined): boolean {
    const record = decodeLease(content);
    return record ? record.id === this.id : content !== undefined && this.isHalfWritten && !this.lost;
  }

  private async takeWhenFree({ signal, logger }: LeaseOptions): Promise<void> {
    let seen: { text: string; at: number } | undefined;
    let refusedWrites = 0;
    let tookOver = false;
    // SFTP serves requests in order, so only a write that has failed needs to wait for this.
    const folderMade = this.host.files.makeFolder(lockFolder, { signal });
    folderMade.catch(() => undefined);
    for (;;) {
      try {
        this.since = new Date();
        await this.host.files.write(leasePath, encodeLease(this.id, this.since), { exclusive: true, signal });
        if (!tookOver) return;
        // Another run may have found the same lease dead, and be about to remove ours in its place.
        await sleep(pollEveryMs, signal);
      } catch (error) {
        if (!isWinnodeError(error, 'REMOTE_FILE_FAILED') || ++refusedWrites > maxRefusedWrites) throw error;
        await folderMade;
      }
      const content = await this.read(signal);
      const record = decodeLease(content);
      // Our own write may have landed just before a drop.
      if (record?.id === this.id) return;
      if (content) {
        if (seen?.text !== content.toString()) seen = { text: content.toString(), at: performance.now() };
        const lifetime = record ? leaseLifetimeMs : halfWrittenLifetimeMs;
        if ((record && isKnownDead(record)) || performance.now() - seen.at > lifetime) {
          if (await this.tryRemove(signal)) tookOver = true;
          continue;
        }
        // The write was refused for a good reason.
        refusedWrites = 0;
        if (record || !this.holder) this.noteHolder(printable(describeHolder(record)), logger);
      }
      await sleep(pollEveryMs, signal);
    }
  }

  /** Antivirus holds a file for a moment after each write. A refusal is followed by a pause. */
  private async tryRemove(signal: AbortSignal | undefined): Promise<boolean> {
    try {
      await this.host.files.remove(leasePath, { signal });
      return true;
    } catch (error) {
      if (!isWinnodeError(error, 'REMOTE_FILE_FAILED')) throw error;
      await sleep(pollEveryMs, signal);
      return false;
    }
  }

  private noteHolder(holder: string, logger: LeaseOptions['logger']): void {
    if (holder !== this.holder)
      hostLogger(logger, this.host.name).warn(`held by ${holder}. Waiting for it to finish.`);
    this.holder = holder;
  }

  /** Windows refuses the read while the holder is writing, which looks like a half-written file. */
  private async read(signal: AbortSignal | undefined): Promise<Buffer | undefined> {
    try {
      return await this.host.files.read(leasePath, { maxBytes: 4096, signal });
    } catch (error) {
      if (isWinnodeError(error, 'REMOTE_FILE_FAILED', 'OUTPUT_TOO_LARGE')) return Buffer.alloc(0);
      throw error;
    }
  }

  private async renewUntilStopped(stop: AbortSignal): Promise<void> {
    while (!this.lost) {
      await sleep(renewEveryMs, stop).catch(() => undefined);
      if (stop.aborted) return;
      // While the host is down nobody else can take it either, and the next round tries again.
      if (this.host.connected) await this.renew().catch(() => undefined);
    }
  }

  private renew(): Promise<void> {
    return (this.renewal ??= this.rewrite().finally(() => (this.renewal = undefined)));
  }

  /** A file that makes no sense may be another run's write under way, so it gets the time to finish. */
  private async readSettled(): Promise<Buffer | undefined> {
    for (let waitedMs = 0; ; waitedMs += pollEveryMs) {
      const content = await this.read(undefined);
      if (!content || decodeLease(content) || waitedMs >= halfWrittenLifetimeMs) return content;
      await sleep(pollEveryMs, this.stopRenewing.signal);
    }
  }

  private async rewrite(): Promise<void> {
    const content = await this.readSettled();
    const record = decodeLease(content);
    if (!content) {
      // Another run may be taking the host at this moment, or may have changed it and left.
      this.lost = coreError(
        'LEASE_LOST',
        "This run's lease is gone from the host, so another may have taken over.",
      );
    } else if (record && record.id !== this.id) {
      this.lost = coreError('LEASE_LOST', `${printable(describeHolder(record))} took the host over.`);
    } else {
      const sentAt = Date.now();
      this.isHalfWritten = true;
      await this.host.files.write(leasePath, encodeLease(this.id, this.since));
      this.isHalfWritten = false;
      this.renewedAt = sentAt;
    }
  }
}
