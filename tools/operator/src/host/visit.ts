// One visit to one host: look, and then change, hold back or reset it.
import {
  coreError,
  isWinnodeError,
  raceAbort,
  throwIfAborted,
  toWinnodeError,
  type Host,
  type Logger,
} from '@winnode/core';
import type { Change, HostEntry, HostResult, StatusOutcome } from '@winnode/fleet';
import { startServices } from '@winnode/service';
import type { Context } from '../context.js';
import { operatorError } from '../errors.js';
import { isFaultOfChange } from '../holds.js';
import type { Input } from '../input.js';
import { isPaused, onDeleteAnnotation, pausedAnnotation, type WindowsHost } from '../resource.js';
import { entryOf } from './entry.js';
import type { Fate } from './fate.js';
import { Report, type Verdict } from './report.js';
import type { Outcome, Shared } from './shared.js';

const settled: Verdict = { ok: true, reason: 'UpToDate', message: 'There is nothing to change.' };
const paused: Verdict = {
  ok: false,
  reason: 'Paused',
  message: `The annotation ${pausedAnnotation} keeps the host as it is.`,
};

const outdated = 'The host or its input changed while it waited for its turn.';
const waits = { hint: 'The operator looks again in a moment.' };

/** HOST_KEY_CHANGED is HostKeyChanged, as Kubernetes spells reasons. */
const asReason = (code: string): string =>
  code.toLowerCase().replace(/(?:^|[_-])(.)/g, (_, letter: string) => letter.toUpperCase());

function only<Result extends { error?: Error }>({ hosts }: { hosts: Result[] }): Result {
  const [result] = hosts;
  if (!result || result.error)
    throw result?.error ?? coreError('INTERNAL', 'A call on one host gave no result.');
  return result;
}

export class Visit {
  /** A node is out of service, so a replica that stops lets this finish. */
  isCritical: boolean = false;
  /** It only waits for its turn, so it may be dropped for a fresh look. */
  isQueued: boolean = false;
  private readonly report: Report;
  private hasChanged = false;

  constructor(
    private readonly context: Context,
    private readonly shared: Shared,
    private readonly input: Input,
    host: WindowsHost,
  ) {
    this.report = new Report(context, host);
  }

  async run(): Promise<Outcome> {
    const { report } = this;
    const observed = { observedGeneration: report.host.metadata.generation };
    try {
      const reconciled = await (report.host.metadata.deletionTimestamp ? this.remove() : this.keep());
      if (reconciled) await report.update(observed, { reconciled });
      return 'done';
    } catch (cause) {
      if (this.context.signal.aborted) return 'done';
      const { code, message, hint } = toWinnodeError(cause);
      const reconciled = {
        ok: false,
        reason: asReason(code),
        message: `${message
          .split('\n')
          .slice(0, code === 'PREFLIGHT_FAILED' ? 4 : 1)
          .join(' ')} ${hint}`,
      };
      await report.update(observed, { reconciled }).catch(() => this.context.logger.warn(message));
      return this.hasChanged ? 'change-failed' : 'failed';
    }
  }

  private async keep(): Promise<Verdict> {
    const { report, shared, input } = this;
    const twin = shared.twinOf(report.host);
    if (twin)
      throw coreError('BAD_INPUT', `The WindowsHost ${twin} has the same address.`, {
        hint: 'Remove one of them.',
      });
    const changes = await this.look();
    if (isPaused(report.host)) return paused;
    if (changes.length === 0) return settled;

    const held = shared.holds.knownReason(report.host, input.fingerprint);
    if (held) {
      await this.startStopped(changes);
      return { ok: false, reason: 'ChangeHeld', message: held };
    }
    await this.change(changes);
    const [left] = await this.look();
    if (left)
      throw coreError('INTERNAL', `A change is due again just after it was made: ${left.text}`, {
        hint: 'Something on the host may be undoing it.',
      });
    return settled;
  }

  /** What to pass to each of the fleet's calls. */
  private async call(): Promise<{ hosts: [HostEntry]; logger: Logger; signal: AbortSignal }> {
    const { report, input, context } = this;
    const entry = await entryOf(report.host, input);
    const ssh = {
      ...entry.ssh,
      hostKey: entry.ssh?.hostKey ?? report.host.status?.hostKey,
      // A pod has no known_hosts, and a file that the operator wrote would outlive a host's pin.
      knownHosts: input.config.ssh.knownHosts ?? { content: '' },
      onHostKey: (hostKey: string) => report.update({ hostKey }),
    };
    // Without `child`, so that the field `host` stays the WindowsHost's name and does not become its target.
    const logger: Logger = {
      debug: (line) => context.logger.debug(line),
      info: (line) => context.logger.info(line),
      warn: (line) => context.logger.warn(line),
    };
    return { hosts: [{ ...entry, ssh }], logger, signal: context.signal };
  }

  private async status(): Promise<HostResult<StatusOutcome>> {
    const { report, shared, input } = this;
    const [found] = await shared.pools.look(async () => {
      // Within the pool, or a thousand new hosts would open as many connections to the API server.
      if (!report.host.metadata.deletionTimestamp) await report.setFinalizer(true);
      return (await input.reading.status(await this.call())).hosts;
    });
    const { state, reasons = [], nodeName, kubeletVersion, plan, error } = found!;
    if (!state || error?.code.startsWith('API_'))
      throw error ?? coreError('INTERNAL', 'The host has no state.');
    const observedInput = plan?.changes.length === 0 ? input.fingerprint : undefined;
    const ready = { ok: state === 'Done', reason: state, message: reasons.join('; ') };
    await report.update({ state, nodeName, kubeletVersion, observedInput }, { ready });
    return found!;
  }

  private async look(): Promise<Change[]> {
    const { state, reasons = [], plan, error } = await this.status();
    if (error) throw error;
    if (state === 'Unreachable') throw operatorError('HOST_UNREACHED', reasons.join(' '));
    return plan?.changes ?? [];
  }

  private async change(changes: readonly Change[]): Promise<void> {
    const { report, shared, input } = this;
    const isJoin = report.host.status?.state === 'NotJoined';
    // A node that is broken does not wait behind a rollout. It still takes a slot, if its change needs one.
    const isBroken = changes.some(({ fault }) => fault);
    const takesSlot =
      !isJoin && !isBroken && changes.some(({ interrupts, disrupts }) => interrupts || disrupts);
    const message = isJoin
      ? 'Joining the host.'
      : changes.map(({ text }) => text.replace(/\.$/, '')).join('; ');
    await report.update({}, { reconciled: { ok: false, reason: 'Changing', message } });
    this.hasChanged = true;
    const {
      action = 'none',
      summary,
      elapsedMs,
    } = await this.inPool(takesSlot ? 'roll' : 'change', async () => {
      await this.refuseIfHeld();
      return only(
        await input.reading.apply({ ...(await this.call()), guard: (work, node) => this.guard(work, node) }),
      );
    });
    if (action === 'none') return;
    shared.onChanged(action, elapsedMs);
    await report.event({ ok: true, reason: asReason(action), message: summary });
  }

  /** The wait for a turn may have been long. */
  private async refuseIfHeld(): Promise<void> {
    const { shared, input, report, context } = this;
    const { name, generation } = report.host.metadata;
    const now = shared.hostNamed(name);
    const isOutdated =
      !now ||
      isPaused(now) ||
      now.metadata.generation !== generation ||
      shared.fingerprint() !== input.fingerprint;
    const reason = isOutdated
      ? outdated
      : await shared.holds.freshReason(report.host, input.fingerprint, context.signal);
    if (reason) throw operatorError('CHANGE_HELD', reason, isOutdated ? waits : {});
  }

  /** It runs within the node's slot, so the next node finds the hold already there. */
  private async guard(work: () => Promise<void>, { outOfService }: { outOfService: boolean }): Promise<void> {
    const { shared, input, report, context } = this;
    await this.refuseIfHeld();
    this.isCritical = outOfService;
    try {
      await work();
    } catch (error) {
      const [summary = ''] = toWinnodeError(error).message.split('\n');
      if (isFaultOfChange(error))
        await shared.holds.add(report.host, input.fingerprint, summary, context.signal);
      throw error;
    } finally {
      this.isCritical = false;
    }
  }

  /** A full repair would bring the held change with it, but a stopped service can start as it is. */
  private async startStopped(changes: readonly Change[]): Promise<void> {
    const stopped = changes.filter(({ step, action }) => step.startsWith('services-') && action === 'start');
    if (stopped.length === 0) return;
    const {
      hosts: [{ target, ssh }],
      ...options
    } = await this.call();
    this.hasChanged = true;
    await this.shared.pools.change(async () => {
      const host: Host = await this.shared.connect(target, { ...this.input.config.ssh, ...ssh, ...options });
      const names = stopped.map(({ subject }) => subject);
      await host.withLease(options, () => startServices(host, names, options)).finally(() => host.close());
    });
    await this.status();
  }

  /** Gives nothing once the WindowsHost is gone. */
  private async remove(): Promise<Verdict | undefined> {
    const fate = this.shared.fateOf(this.report.host.metadata.name);
    if (fate === 'paused') return paused;
    if (fate === 'unclear')
      throw operatorError('CHANGE_HELD', 'A new WindowsHost may be the same machine.', waits);
    if (fate !== 'leave') {
      await this.reset(fate).catch((error: unknown) => {
        const wayOut = `If the host is gone for good, set the annotation ${onDeleteAnnotation} to force or orphan.`;
        if (!isWinnodeError(error, 'MANAGED_BY_WMCO')) throw toWinnodeError(error).withHint(wayOut);
      });
    }
    await this.report.setFinalizer(false);
    return undefined;
  }

  private async reset(fate: Fate): Promise<void> {
    const { report, shared, input } = this;
    const { metadata, status } = report.host;
    const {
      hosts: [entry],
      ...options
    } = await this.call();
    const hosts = [{ ...entry, nodeName: entry.nodeName ?? status?.nodeName }];
    // A dead host must not keep the others from their turn.
    const found = fate === 'reset' ? await this.status() : undefined;
    if (found?.state === 'Unreachable')
      throw found.error ?? operatorError('HOST_UNREACHED', found.reasons?.join(' ') ?? '');
    this.hasChanged = true;
    // After a removal by mistake, a person may have saved the host while it waited.
    const confirm = (): void => {
      if (shared.fateOf(metadata.name) !== fate) throw operatorError('CHANGE_HELD', outdated, waits);
    };
    const guard = (work: () => Promise<void>): Promise<void> => {
      confirm();
      this.isCritical = true;
      return work();
    };
    const { summary, elapsedMs } = await this.inPool('roll', async () => {
      confirm();
      const force = fate === 'force';
      return only(
        await input.fleet.remove({ ...input.config, drain: shared.drain, ...options, hosts, force, guard }),
      );
    });
    shared.onChanged('reset', elapsedMs);
    await report.event({ ok: true, reason: 'Reset', message: summary });
  }

  private inPool<Result>(pool: 'roll' | 'change', work: () => Promise<Result>): Promise<Result> {
    const { signal } = this.context;
    this.isQueued = true;
    const started = this.shared.pools[pool](() => {
      this.isQueued = false;
      throwIfAborted(signal);
      return work();
    });
    // Once the work has begun it follows the signal itself, and its clean-up must be waited for.
    return raceAbort(started, signal).catch((error: unknown) =>
      this.isQueued ? Promise.reject(toWinnodeError(error)) : started,
    );
  }
}
