import { count, ExitCode, isWinnodeError, lockFolder } from '@winnode/core';
import { apiServerForNodes } from '@winnode/kubeconfig';
import { changeHost, type Verb } from '../engine/change-host.js';
import { Job } from '../engine/job.js';
import type { Leaving } from '../engine/removal.js';
import { impatientLogin } from '../hosts/each-host.js';
import type { HostRun } from '../hosts/host-run.js';
import { removeWorkFolders } from '../hosts/work-folders.js';
import { reset as steps } from '../lists.js';
import type { Action, ChangeOutcome, FleetResult, HostOutcome } from '../results.js';
import { Rollout } from '../rollout/rollout.js';
import { unlessForbidden } from '../session/cluster-access.js';
import type { Io, Session } from '../session/io.js';
import { findNode, inspectIdentity } from '../survey/found.js';
import { ownerOf, refuseWmcoNode } from '../survey/owner.js';
import { refuseOtherCluster } from '../survey/refusals.js';
import { forgetLostHost } from './lost-host.js';

/** A first copy may have been cut short before the record was in place. */
async function hasBegunCopying({ host, options }: Io): Promise<boolean> {
  return (await host.files.list(lockFolder, options))?.some(({ name }) => name === 'files.lock') ?? false;
}

async function look(io: Io): Promise<Job<Leaving>> {
  const { session, cluster, run } = io;
  const found = await findNode(io, await inspectIdentity(io).identity);
  refuseWmcoNode(found, found.node);
  // Against the wrong cluster there would be no Node to drain, and the host's pods would simply die.
  if (!found.node && !session.options.force && cluster.ca) {
    const published = await unlessForbidden(apiServerForNodes(cluster, { signal: io.options.signal }));
    refuseOtherCluster(found.state, `${cluster.ca}\n${published?.ca ?? ''}`);
  }
  if (found.namesake) run.warn(`The Node ${found.nodeName} is another machine's, so it stays.`);
  const owner = ownerOf(found, found.node);
  if (owner !== 'another-installer')
    return Job.plan(io, steps, { ...found, setUp: owner === 'winnode' || (await hasBegunCopying(io)) });
  run.warn('Something else installed this node, so winnode left it alone.');
  return Job.plan(io, [], { ...found, node: undefined, setUp: false });
}

function outcomeOf({ changes, options }: HostRun, done: string): HostOutcome & { action: Action } {
  if (changes.length === 0) return { changed: false, action: 'none', summary: 'nothing to remove' };
  return {
    changed: true,
    action: 'reset',
    summary: options.dryRun ? `would make ${count(changes.length, 'change')}` : done,
  };
}

const verb: Verb<Leaving, HostOutcome> = {
  purpose: 'reset',
  look: (io) => io.step('inspect', () => look(io)),
  // Most steps can tell what there is to remove only as they run.
  hasChores: () => true,
  removes: true,
  outcome: ({ run }) => outcomeOf(run, 'reset'),
};

export function reset(session: Session): Promise<FleetResult<ChangeOutcome>> {
  const { force, dryRun } = session.options;
  return Rollout.over(session, async (run, rollout) => {
    try {
      await run.connect(force ? impatientLogin : {});
    } catch (error) {
      const isGone = isWinnodeError(error) && error.exitCode === ExitCode.unreachable;
      if (!force || !isGone || session.clusterIsGone) throw error;
      await forgetLostHost(session, run, rollout, error);
      return outcomeOf(run, 'Node deleted, host untouched');
    }
    const outcome = await changeHost(verb, session, run, rollout);
    if (!dryRun) await removeWorkFolders(run);
    return outcome;
  });
}
