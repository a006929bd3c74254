import { count, resumeAfterDrop, toWinnodeError } from '@winnode/core';
import { preflightError, type CheckResult } from '@winnode/preflight';
import { has } from '../engine/step.js';
import { forEachHost, impatientLogin } from '../hosts/each-host.js';
import type { FleetResult, PreflightOutcome } from '../results.js';
import { ioOf, type NodeSession } from '../session/io.js';
import { examineLeniently } from '../survey/examine.js';

export function preflight(session: NodeSession): Promise<FleetResult<PreflightOutcome>> {
  return forEachHost(session, async (run): Promise<PreflightOutcome> => {
    await run.connect(impatientLogin);
    const own = session.forHost(run);
    const io = ioOf(own, run);
    const { checks, obstacle, job } = await io.step('preflight', () =>
      resumeAfterDrop(io.host, io.options, () => examineLeniently(io, own)),
    );
    if (job && has(job.changes, 'earlier-script', 'wait'))
      run.warn(
        'The script of an earlier winnode maintain is still running, and any change would wait for it.',
      );
    const ofSettings = job?.want.spec.warnings ?? [];
    for (const warning of ofSettings) run.warnOnce(warning);
    const error = preflightError(checks) ?? (obstacle === undefined ? undefined : toWinnodeError(obstacle));
    const having = (status: CheckResult['status']): number =>
      checks.filter((check) => check.status === status).length;
    // An obstacle that no check names is an error too.
    const verdict = error ? `failed: ${count(having('error') || 1, 'error')}` : 'passed';
    return {
      changed: false,
      summary: `${verdict}, ${count(having('warning') + ofSettings.length, 'warning')}`,
      checks,
      error,
    };
  });
}
