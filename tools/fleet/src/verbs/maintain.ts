import { changeHost, type Verb } from '../engine/change-host.js';
import { Job } from '../engine/job.js';
import { fleetError } from '../errors.js';
import { maintain as steps } from '../lists.js';
import type { FleetResult, HostOutcome, MaintainOutcome } from '../results.js';
import { Rollout } from '../rollout/rollout.js';
import type { Io, Session } from '../session/io.js';
import { describeReadiness } from '../steps/ready.js';
import type { Maintained } from '../steps/script.js';
import { findNode, inspectIdentity } from '../survey/found.js';
import { refuseWmcoNode } from '../survey/owner.js';

async function look(io: Io, script: string | undefined): Promise<Job<Maintained>> {
  const found = await findNode(io, await inspectIdentity(io).identity);
  refuseWmcoNode(found, found.node);
  if (!found.node)
    throw fleetError('NOT_JOINED', `The cluster has no Node ${found.nodeName} for this machine.`);
  return Job.plan(io, steps, { ...found, script });
}

export function maintain(
  session: Session,
  script: string | undefined,
): Promise<FleetResult<MaintainOutcome>> {
  const verb: Verb<Maintained, HostOutcome> = {
    purpose: 'maintain',
    look: (io) => io.step('inspect', () => look(io, script)),
    outcome: ({ options }, _, course) => ({
      changed: true,
      action: 'rebooted',
      summary: options.dryRun ? 'would reboot' : `rebooted, ${describeReadiness(course.node)}`,
      ...course.script,
    }),
  };
  return Rollout.over(session, async (run, rollout) => {
    await run.connect();
    return changeHost(verb, session, run, rollout);
  });
}
