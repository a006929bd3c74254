// The bootstrap kubeconfig and its token, which exist only while the inner steps run.
import { win32 } from 'node:path';
import { isWinnodeError, messageOf, resumeAfterDrop, withDeadline } from '@winnode/core';
import { deleteBootstrapTokens, formatKubeconfig, mintBootstrapToken } from '@winnode/kubeconfig';
import { markForRestart } from '@winnode/service';
import { applyTransfer, removeFiles } from '@winnode/transfer';
import { removal } from '../engine/removal.js';
import { has, toDo, type Step, type StepChange, type Work } from '../engine/step.js';
import { fleetError } from '../errors.js';
import type { Change } from '../results.js';
import { unlessForbidden, unlessGone } from '../session/cluster-access.js';
import type { Io } from '../session/io.js';
import { credentialProblem } from '../survey/certificates.js';
import type { WantedNode } from '../survey/want.js';

const withdrawAfterFailureMs = 10_000;

const givenToken = ({ session }: Io, want: WantedNode): string | undefined =>
  session.joinToken ?? want.cluster.bootstrapToken;

export function getsCredentials(changes: readonly Change[]): boolean {
  return has(changes, 'credentials', 'join', 'move');
}

/** The kubeconfig becomes its own previous copy, which the files step restores or discards. */
function setAside({ host, options }: Io, path: string): Promise<void> {
  const copy = `${path}.winnode-old`;
  return resumeAfterDrop(host, options, async () => {
    // An interrupted run may have kept the true previous one.
    const isKept = await host.files.read(copy, { ...options, maxBytes: 1024 * 1024 });
    await (isKept ? host.files.remove(path, options) : host.files.rename(path, copy, options));
  });
}

async function grant(io: Io, { want, changes, course }: Work<unknown>): Promise<void> {
  const { host, cluster, options } = io;
  const { nodeName, paths } = want.spec;
  const token =
    givenToken(io, want) ?? (await mintBootstrapToken(cluster, { ...options, nodeName })).credentials.token;
  const content = formatKubeconfig({ server: want.cluster.apiServer, ca: want.cluster.caPem, token });
  const files = [{ path: paths.bootstrapKubeconfig, source: { content }, secret: true }];
  await applyTransfer(host, { files }, undefined, options);
  // A kubelet ignores bootstrap credentials while it has its own. A moved one keeps its certificate.
  const moves = has(changes, 'credentials', 'move');
  if (moves && course.revertible) return setAside(io, paths.kubeconfig);
  const inTheWay = [
    ...(moves ? [paths.kubeconfig] : []),
    // After an interrupted move they are the node's own, and a rollback needs them.
    ...(want.state.hasAbandonedCertificates && !course.revertible
      ? [paths.clientCertificate, paths.servingCertificate]
      : []),
  ];
  if (inTheWay.length > 0) await removeFiles(host, { files: inTheWay }, options);
}

/** SFTP needs no exec. False if the file is held, or it or a temporary copy of it is still there. */
function removeBySftp({ host, options }: Io, path: string): Promise<boolean> {
  const { dir, base } = win32.parse(path);
  return resumeAfterDrop(host, options, async () => {
    try {
      await host.files.remove(path, options);
      const left = await host.files.list(dir, options);
      return left?.every(({ name }) => !name.toLowerCase().startsWith(base.toLowerCase())) ?? false;
    } catch (error) {
      if (isWinnodeError(error, 'REMOTE_FILE_FAILED')) return false;
      throw error;
    }
  });
}

/** The token goes first: while the file is there, the next run knows that a token may be too. */
async function withdraw(
  io: Io,
  want: WantedNode,
  signal: AbortSignal,
  { hasJoined = false } = {},
): Promise<void> {
  const { nodeName, paths } = want.spec;
  if (givenToken(io, want) === undefined) await deleteBootstrapTokens(io.cluster, { nodeName, signal });
  // SFTP does not check the lease, and until the node has joined, a run that took the host over may need the file.
  if (hasJoined && (await removeBySftp(io, paths.bootstrapKubeconfig))) return;
  const [failure] = (
    await removeFiles(io.host, { files: [paths.bootstrapKubeconfig] }, { ...io.options, signal })
  ).failed;
  if (!failure) return;
  throw fleetError('RESET_INCOMPLETE', `Could not remove ${failure.path}: ${failure.reason}`, {
    hint: 'Run the command again.',
  });
}

export const credentials: Step = {
  id: 'credentials',

  needs: ({ profile, joins, hasJoinToken }) =>
    profile === 'kubeadm' && joins && !hasJoinToken
      ? ['create', 'delete'].map((verb) => ({ verb, resource: 'secrets', namespace: 'kube-system' }))
      : [],

  plan({ state, cluster, node, nodeName, now }) {
    const problem = credentialProblem(state, cluster.apiServer, now);
    if (!problem) {
      return state.hasBootstrapKubeconfig
        ? [toDo('remove', nodeName, 'remove the bootstrap credentials')]
        : [];
    }
    const { kind, reason } = problem;
    const text = node ? `join again: ${reason}` : `join as ${nodeName}`;
    return [{ action: kind === 'moved' ? 'move' : 'join', subject: nodeName, text, reason, fault: true }];
  },

  async apply(io, work, inner) {
    const { want, changes } = work;
    if (changes.length === 0) return inner();
    try {
      if (getsCredentials(changes)) await io.step('place credentials', () => grant(io, work));
      await inner();
      await io.step('remove credentials', () => withdraw(io, want, io.options.signal, { hasJoined: true }));
    } catch (error) {
      // The credentials now serve the run that took the host over, and it withdraws them.
      if (isWinnodeError(error, 'LEASE_LOST')) throw error;
      const deadline = { timeoutMs: withdrawAfterFailureMs, what: 'Removing the bootstrap credentials' };
      await withDeadline(deadline, (signal) => withdraw(io, want, signal)).catch((cause: unknown) =>
        io.run.warn(`Bootstrap credentials may be left until the next run. ${messageOf(cause)}`),
      );
      throw error;
    }
  },

  /** The kubelet reads its restored kubeconfig only as it starts. */
  async undo({ host, options }, { changes }) {
    if (getsCredentials(changes)) await markForRestart(host, ['kubelet'], options);
  },

  commands({ nodeName, apiServer, paths }, shell) {
    const copy = shell.copyOf(paths.bootstrapKubeconfig);
    return {
      first: [
        shell.onCluster('kubeconfig', '--node-name', nodeName, '--node-api-server', apiServer, '-o', copy),
      ],
      last: [
        shell.onHost('exec', '--', `Remove-Item ${paths.bootstrapKubeconfig}`),
        shell.onCluster('kubeconfig', '--node-name', nodeName, '--delete-token'),
        shell.locally('rm', copy),
      ],
    };
  },
};

/** A killed bootstrap may have left one. A caller with no right to mint tokens has none to delete. */
export async function deleteOwnToken(io: Io, nodeName: string): Promise<StepChange[]> {
  const result = await unlessGone(io, () =>
    unlessForbidden(deleteBootstrapTokens(io.cluster, { ...io.options, nodeName })),
  );
  return result?.changed ? [{ action: 'delete', subject: nodeName, text: 'delete its bootstrap token' }] : [];
}

export const removeToken = removal('credentials', async (io, { nodeName, namesake }) =>
  namesake ? [] : deleteOwnToken(io, nodeName),
);
