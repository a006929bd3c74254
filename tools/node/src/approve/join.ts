import type { Cluster, KubeCsr } from '@winnode/cluster';
import { isWinnodeError, withDeadline, type ChangeOptions, type WinnodeError } from '@winnode/core';
import { nodeError } from '../errors.js';
import { detailReporter, pollUntil, shortList, type WaitingOptions } from '../polling.js';
import { getNode, type NodeSummary } from '../summary.js';
import { addressKey, checkIdentity, type NodeIdentity } from './identity.js';
import { readJoinRecord, recordJoin } from './join-record.js';
import { contentOf, decideAll, describeDecision, listRequests, stateOf, type Decision } from './requests.js';
import { kindOf, refusalOf, type Entitlement } from './rules.js';

export interface ApproveOptions extends ChangeOptions, WaitingOptions {
  /** Lets a bootstrap credential ask for the certificate of a Node that is Ready, which could be a takeover. */
  rejoin?: boolean;
  /** More users that count as bootstrap credentials, such as `system:serviceaccount:NAMESPACE:NAME`. */
  requesters?: readonly string[];
}

export interface ApprovalResult {
  changed: boolean;
  /** The node's serving request is approved, by this call or before. */
  served: boolean;
  /** For each request that was pending, other nodes' included. */
  decisions: Decision[];
}

// A kubelet sends its own request within seconds, so a refused one is not worth a long wait.
const waitAfterRefusalMs = 5000;

async function wasServed(requests: KubeCsr[], node: NodeSummary, entitlement: Entitlement): Promise<boolean> {
  // An approved request outlives its Node by an hour, and says nothing about the next Node of that name.
  const recent = requests.filter(
    (csr) =>
      csr.spec.username === `system:node:${node.name}` &&
      kindOf(csr.spec) === 'serving' &&
      stateOf(csr) === 'approved' &&
      (csr.metadata?.creationTimestamp ?? '') >= node.createdAt,
  );
  for (const csr of recent) if (!refusalOf(csr.spec, await contentOf(csr), entitlement)) return true;
  return false;
}

/** One node's approval, over any number of passes. */
class Approval {
  readonly #cluster: Cluster;
  readonly #identity: NodeIdentity;
  readonly #options: ApproveOptions;
  readonly #report: (message: string) => void;
  readonly #approved: Decision[] = [];
  #pending: Decision[] = [];
  #served = false;
  #record: { changed: boolean } | undefined;

  constructor(cluster: Cluster, identity: NodeIdentity, options: ApproveOptions) {
    checkIdentity(identity);
    this.#cluster = cluster;
    this.#identity = identity;
    this.#options = options;
    this.#report = detailReporter(identity.name, 'approve', options);
  }

  get result(): ApprovalResult {
    const changed = this.#approved.length > 0 || this.#record?.changed === true;
    return { changed, served: this.#served, decisions: [...this.#approved, ...this.#pending] };
  }

  async pass(signal: AbortSignal | undefined): Promise<ApprovalResult> {
    const { name, addresses } = this.#identity;
    const options = { ...this.#options, signal };
    const [requests, node] = await Promise.all([
      listRequests(this.#cluster, signal),
      getNode(this.#cluster, name, options),
    ]);
    const entitlement: Entitlement = {
      name,
      addressKeys: addresses.map(addressKey),
      requesters: options.requesters,
      noBootstrap:
        node?.ready && !options.rejoin ? `Node ${name} is Ready (to join it anew, pass --rejoin)` : undefined,
    };
    const decisions = await decideAll(
      this.#cluster,
      requests,
      (csr, content) =>
        node?.managedByWmco ? `WMCO manages Node ${name}` : refusalOf(csr.spec, content, entitlement),
      options,
    );
    this.#approved.push(...decisions.filter(({ approved }) => approved));
    this.#pending = decisions.filter(({ approved }) => !approved);

    const proven =
      this.#approved.some(({ kind }) => kind === 'serving') ||
      (node !== undefined && (await wasServed(requests, node, entitlement)));
    if (proven && node && !node.managedByWmco) this.#record ??= await this.#recordJoin(options);
    const joinedEarlier = node?.ready === true && !options.rejoin && readJoinRecord(node) !== undefined;
    const [refused] = refusalsFor(name, this.#pending);
    this.#served = proven || (joinedEarlier && refused === undefined);
    if (!this.#served)
      this.#report(refused ?? `Waiting for the ${node ? 'serving' : 'client'} request of ${name}`);
    return this.result;
  }

  #recordJoin(options: ApproveOptions): Promise<{ changed: boolean }> {
    return recordJoin(this.#cluster, this.#identity, options).catch((error: unknown) => {
      if (!isWinnodeError(error, 'API_FORBIDDEN')) throw error;
      options.logger?.warn(
        `Renewals will not be approved, as the join could not be recorded. ${error.message}`,
      );
      return { changed: false };
    });
  }
}

export function refusalsFor(name: string, decisions: readonly Decision[]): string[] {
  return decisions.filter(({ node, approved }) => node === name && !approved).map(describeDecision);
}

export function notServedError(name: string, { decisions }: ApprovalResult): WinnodeError {
  const own = refusalsFor(name, decisions);
  const heading =
    own.length > 0
      ? `A certificate request of ${name} failed a check.`
      : `No ${decisions.some(({ approved }) => approved) ? 'serving ' : ''}certificate request came from ${name}.`;
  const lines = own.length > 0 ? own : decisions.map(describeDecision);
  return nodeError('CSR_NOT_APPROVED', `${heading}\n${shortList(lines, '\n')}`.trim(), {
    details: { decisions },
  });
}

/** Approves the node's pending requests. With `waitMs` it also waits that long for the serving one. */
export async function approveNode(
  cluster: Cluster,
  identity: NodeIdentity,
  options: Omit<ApproveOptions, 'timeoutMs'> & { waitMs?: number } = {},
): Promise<ApprovalResult> {
  const approval = new Approval(cluster, identity, options);
  const first = await approval.pass(options.signal);
  if (first.served || !options.waitMs || options.dryRun) return first;
  let refusedAt: number | undefined;
  const polling = { timeoutMs: options.waitMs, signal: options.signal, onTimeout: () => approval.result };
  return pollUntil(polling, async (signal) => {
    const result = await approval.pass(signal);
    if (refusalsFor(identity.name, result.decisions).length > 0) refusedAt ??= performance.now();
    const hopeless = refusedAt !== undefined && performance.now() - refusedAt > waitAfterRefusalMs;
    return result.served || hopeless ? result : undefined;
  });
}

/** Approves the client and then the serving request, or fails at the deadline, which defaults to five minutes. */
export async function approveJoin(
  cluster: Cluster,
  identity: NodeIdentity,
  options: Omit<ApproveOptions, 'dryRun'> = {},
): Promise<ApprovalResult> {
  const approval = new Approval(cluster, identity, { ...options, dryRun: false });
  const onTimeout = (): never => {
    throw notServedError(identity.name, approval.result);
  };
  const { timeoutMs = 300_000 } = options;
  return pollUntil<ApprovalResult>({ timeoutMs, signal: options.signal, onTimeout }, async (signal) => {
    const result = await approval.pass(signal);
    return result.served ? result : undefined;
  });
}

/**
 * Approves what the node asks for until `work` ends: for a restart or rejoin, where it may ask for nothing.
 * `rejoin` defaults to true. If the work fails while a request was refused, the log says why it was.
 */
export async function approveWhile<Result>(
  cluster: Cluster,
  identity: NodeIdentity,
  options: Omit<ApproveOptions, 'dryRun' | 'timeoutMs'>,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const approval = new Approval(cluster, identity, { rejoin: true, ...options, dryRun: false });
  const deadline = { timeoutMs: undefined, what: 'The approval', signal: options.signal };
  try {
    const result = await withDeadline(deadline, (signal) => {
      const working = work(signal);
      const approving = pollUntil({ timeoutMs: undefined, signal, onTimeout: () => working }, async () => {
        await approval.pass(signal);
        return undefined;
      });
      // After an abort the work's own error says more, and it may have cleaning up to do.
      const unlessAborted = (error: unknown): Promise<Result> => {
        if (signal.aborted) return working;
        throw error;
      };
      return Promise.race([working, approving.catch(unlessAborted)]);
    });
    await approval.pass(options.signal);
    return result;
  } catch (error) {
    for (const line of refusalsFor(identity.name, approval.result.decisions)) options.logger?.warn(line);
    throw error;
  }
}
