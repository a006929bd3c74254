// A forced reset of a host that cannot be reached: only its Node and its token can go.
import { deleteNode, getNode, type NodeSummary } from '@winnode/node';
import { recordEvent } from '../engine/events.js';
import { drain } from '../engine/out-of-service.js';
import { putBackAfter } from '../engine/recover.js';
import { fleetError } from '../errors.js';
import type { HostRun } from '../hosts/host-run.js';
import type { Rollout } from '../rollout/rollout.js';
import { ioOf, type Io, type Session } from '../session/io.js';
import { deleteOwnToken } from '../steps/credentials.js';
import { isCordonedByChange } from '../survey/node-health.js';
import { refuseForeignNode } from '../survey/owner.js';
import { listWindowsNodes, nodesAt } from '../survey/windows-nodes.js';

// A host that has just died stays Ready for a minute, and its pods never finish leaving.
const briefDrainMs = 60_000;

async function findLostNode({ cluster, run: { entry }, options }: Io): Promise<NodeSummary | undefined> {
  if (entry.nodeName) return getNode(cluster, entry.nodeName, options);
  const [match, ...others] = nodesAt(entry, await listWindowsNodes(cluster, options.signal));
  if (match && others.length === 0) return match;
  throw fleetError(
    'NODE_UNKNOWN',
    `The host is gone, and no single Node has the name or address ${entry.address}.`,
  );
}

export async function forgetLostHost(
  session: Session,
  run: HostRun,
  rollout: Rollout,
  loginFailure: Error,
): Promise<void> {
  // Trying to log in may have used all of the host's time.
  run.renewDeadline();
  run.warn(`Nothing was removed from the host. ${loginFailure.message}`);
  const io = ioOf(session, run);
  const node = await findLostNode(io);
  if (!node) return;
  refuseForeignNode(node);
  const { name } = node;
  const { dryRun } = io.options;
  run.nodeName = name;
  run.showPlan([], {});

  const leave = async (): Promise<void> => {
    if (node.ready) run.note([{ step: 'drain', action: 'drain', subject: name, text: 'drain the node' }]);
    await deleteNode(io.cluster, name, io.options);
    run.note([{ step: 'registered', action: 'delete', subject: name, text: `delete the Node ${name}` }]);
  };
  // It may be only sshd that is down.
  if (node.ready && !dryRun) {
    const leftOut = isCordonedByChange(node) || (await rollout.isHeld(io, name));
    rollout.queue(run, leftOut);
    await rollout.waitForTurn(io);
    await rollout.inSlot(io, { node: name, purpose: 'reset', live: true, leftOut }, async (slot) => {
      try {
        if ((await drain(io, name, 'reset', briefDrainMs)) && slot) slot.cordoned = true;
        await leave();
      } catch (error) {
        throw await putBackAfter(io, name, error);
      }
    });
  } else await leave();
  run.note((await deleteOwnToken(io, name)).map((change) => ({ step: 'credentials', ...change })));
  if (!dryRun) await recordEvent(io, name, 'Reset', 'Deleted the Node, as its host is gone.');
}
