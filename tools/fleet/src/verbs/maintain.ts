import { inspectFeatures } from '@winnode/feature';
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
import { rebootSigns } from '../survey/reboot-signs.js';
import { noteFinished, noteUnfinished, readUnfinished } from './unfinished-hosts.js';

const purpose = 'maintain';

async function look(io: Io, script: string | undefined): Promise<Job<Maintained>> {
  const [identity, features] = await Promise.all([
    inspectIdentity(io).identity,
    io.session.options.ifPending ? inspectFeatures(io.host, [], io.options) : undefined,
  ]);
  const found = await findNode(io, identity);
  refuseWmcoNode(found, found.node);
  if (!found.node)
    throw fleetError('NOT_JOINED', `The cluster has no Node ${found.nodeName} for this machine.`);
  // Once it has rebooted, a host owes nothing, but it has still to be brought back.
  const isBegun = io.run.changes.length > 0 || found.node.cordonedFor?.startsWith(purpose);
  const isWanted = !features || isBegun || rebootSigns(features).length > 0;
  return Job.plan(io, isWanted ? steps : [], { ...found, script });
}

function nothingDone(summary: string): MaintainOutcome {
  return { changed: false, action: 'none', summary, plan: { changes: [] } };
}

export async function maintain(
  session: Session,
  script: string | undefined,
): Promise<FleetResult<MaintainOutcome>> {
  const owesNothing = ({ changes }: Job<Maintained>): boolean => changes.length === 0;
  const verb: Verb<Maintained, HostOutcome> = {
    purpose,
    look: (io) => io.step('inspect', () => look(io, script)),
    passesOver: owesNothing,
    outcome: ({ options }, job, course) =>
      owesNothing(job)
        ? nothingDone(`no reboot pending, ${describeReadiness(course.node)}`)
        : {
            changed: true,
            action: 'rebooted',
            summary: options.dryRun ? 'would reboot' : `rebooted, ${describeReadiness(course.node)}`,
            ...course.script,
          },
  };
  const left = session.options.resume ? await readUnfinished(session) : undefined;
  if (!left) await noteUnfinished(session);
  return Rollout.over(session, async (run, rollout) => {
    if (left?.has(run.entry.target) === false) return nothingDone('nothing to resume');
    await run.connect();
    const outcome = await changeHost(verb, session, run, rollout);
    await noteFinished(session, run);
    return outcome;
  });
}
