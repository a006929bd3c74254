import { createLoginGate, type ConnectOptions } from '@winnode/connect';
import { toWinnodeError, type WinnodeError } from '@winnode/core';
import type { CheckedEntry } from '../config/entries.js';
import type { FleetOptions } from '../options.js';
import type { Effect, FleetResult, HostOutcome, HostResult } from '../results.js';
import { HostRun, type HostAccess } from './host-run.js';

/** For commands that report on a dead host, and need not wait for one that is still booting. */
export const impatientLogin: ConnectOptions = { connectTimeoutMs: 10_000, loginWaitMs: 0 };

function failureSummary({ code }: WinnodeError, effect: Effect): string {
  if (code === 'ROLLOUT_STOPPED') return `untouched: ${code}`;
  if (effect === 'rolled-back') return `rolled back: ${code}`;
  return `${code === 'CANCELLED' ? 'stopped' : 'failed'}${effect === 'left-out' ? ', out of service' : ''}: ${code}`;
}

/** Runs `work` for each host, side by side. One host's failure never reaches another. */
export async function forEachHost<Outcome extends HostOutcome>(
  {
    entries,
    options,
    hosts: access,
  }: { entries: readonly CheckedEntry[]; options: FleetOptions; hosts: HostAccess },
  work: (run: HostRun) => Promise<HostOutcome>,
  onEnd?: (run: HostRun) => void,
): Promise<FleetResult<Outcome>> {
  const shared = { loginGate: createLoginGate() };
  const logged = new Set<string>();

  async function runHost(entry: CheckedEntry, index: number): Promise<HostResult<Outcome>> {
    const { target } = entry;
    const run = new HostRun({ ...entry, ssh: { ...shared, ...entry.ssh } }, index, options, access, logged);
    let outcome: HostOutcome;
    try {
      await run.start();
      outcome = await work(run);
    } catch (cause) {
      const error = toWinnodeError(cause);
      outcome = {
        changed: !options.dryRun && run.changes.length > 0,
        summary: failureSummary(error, run.effect),
        error,
      };
    }
    onEnd?.(run);
    await run.end();
    if (outcome.error) outcome.error.host ??= target;
    const ok = !outcome.error;
    options.onProgress?.({ type: 'host-done', host: target, ok, summary: outcome.summary });
    const { nodeName, effect, changes, warnings, shown, startedAt } = run;
    return {
      target,
      ok,
      nodeName,
      effect,
      ...outcome,
      ...shown,
      changes: changes.map(({ text }) => text),
      warnings,
      elapsedMs: Date.now() - startedAt,
    } as HostResult<Outcome>;
  }

  const hosts = await Promise.all(entries.map(runHost));
  return { ok: hosts.every(({ ok }) => ok), changed: hosts.some(({ changed }) => changed), hosts };
}
