// The Kubernetes Events that a change leaves on its Node.
import { toWinnodeError } from '@winnode/core';
import { recordNodeEvent, type NodeSummary } from '@winnode/node';
import type { Action, HostOutcome } from '../results.js';
import type { Io } from '../session/io.js';

const changesShown = 5;
const failureReasons = { changed: 'Failed', 'rolled-back': 'RolledBack', 'left-out': 'LeftOut' };

/** It takes no signal, so that an interrupt is recorded too. */
export async function recordEvent(
  { session, cluster, options: { logger } }: Io,
  nodeName: string,
  reason: string,
  message: string,
  type: 'Normal' | 'Warning' = 'Normal',
): Promise<void> {
  if (!session.clusterIsGone)
    await recordNodeEvent(cluster, nodeName, { reason: `Winnode${reason}`, message, type, logger });
}

export async function recordSuccess(
  io: Io,
  node: NodeSummary | undefined,
  { action, summary }: HostOutcome & { action: Action },
): Promise<void> {
  if (!node || action === 'none') return;
  const texts = io.run.changes.map(({ text }) => text);
  const rest = texts.length > changesShown ? [`and ${texts.length - changesShown} more`] : [];
  const reason = action.replace(/^./, (letter) => letter.toUpperCase());
  await recordEvent(
    io,
    node.name,
    reason,
    `${summary}: ${[...texts.slice(0, changesShown), ...rest].join('; ')}`,
  );
}

/** Past its first line an error may quote a log or a script's output, which not all who read Events may see. */
export async function recordFailure(io: Io, node: NodeSummary | undefined, error: unknown): Promise<void> {
  const { effect } = io.run;
  const { code, message } = toWinnodeError(error);
  if (node && effect !== 'untouched')
    await recordEvent(io, node.name, failureReasons[effect], `${code}: ${message.split('\n')[0]}`, 'Warning');
}
