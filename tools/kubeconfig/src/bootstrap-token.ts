import type { Cluster, KubeSecret } from '@winnode/cluster';
import { coreError, isWinnodeError, retry, type ChangeOptions, type OperationOptions } from '@winnode/core';
import { checkNodeName } from '@winnode/node';
import { apiServerOf } from './cluster.js';
import type { ApiServer, TokenCredentials } from './credentials.js';
import { kubeconfigError } from './errors.js';
import { checkLifetime, expiryAfter, isWorthKeeping } from './lifetime.js';
import { bootstrapTokenId, isTokenId, randomTokenId, randomTokenSecret } from './token-format.js';
import {
  isWinnodeToken,
  nodeOf,
  secretName,
  secretsPath,
  tokenIn,
  tokenSecret,
  type TokenRecord,
} from './token-secret.js';

const defaultTtlMs = 3_600_000;

export interface TokenSelector {
  /** Labels the token and gives its id, so a node has one token at most. */
  nodeName?: string;
  /** For a token of no particular node. */
  id?: string;
}

export interface MintOptions extends TokenSelector, OperationOptions {
  /** The default is an hour. */
  ttlMs?: number;
}

export interface BootstrapToken {
  id: string;
  expiresAt: Date;
  /** False where a token from an earlier run was good enough to keep. */
  created: boolean;
  credentials: TokenCredentials;
}

function idOf({ nodeName, id }: TokenSelector): string | undefined {
  if (nodeName !== undefined) {
    checkNodeName(nodeName);
    return bootstrapTokenId(nodeName);
  }
  if (id === undefined || isTokenId(id)) return id;
  throw coreError('BAD_INPUT', "A token's id is the 6 lower-case letters or digits before its dot.");
}

/** To read Secrets in kube-system is to own the cluster, so winnode also works without that right. */
async function lookUp(
  cluster: Cluster,
  id: string,
  signal: AbortSignal | undefined,
): Promise<KubeSecret | 'unreadable' | undefined> {
  try {
    return await cluster.get<KubeSecret>(`${secretsPath}/${secretName(id)}`, { signal });
  } catch (error) {
    if (isWinnodeError(error, 'API_FORBIDDEN')) return 'unreadable';
    throw error;
  }
}

/** With the uid that was seen, nothing that has since taken the name is deleted. */
async function remove(
  cluster: Cluster,
  id: string,
  seen: KubeSecret | 'unreadable',
  signal?: AbortSignal,
): Promise<boolean> {
  const body = seen === 'unreadable' ? undefined : { preconditions: { uid: seen.metadata?.uid } };
  try {
    // A token that was seen counts as deleted even on a 404, which is what follows a lost answer.
    return (await cluster.delete(`${secretsPath}/${secretName(id)}`, { body, signal })) || body !== undefined;
  } catch (error) {
    if (isWinnodeError(error, 'API_CONFLICT')) return false;
    throw error;
  }
}

function isOwn(secret: KubeSecret, { nodeName }: TokenSelector): boolean {
  return isWinnodeToken(secret) && (nodeName === undefined || nodeOf(secret) === nodeName);
}

function toResult(api: ApiServer, { id, secret, expiresAt }: TokenRecord, created: boolean): BootstrapToken {
  return { id, expiresAt, created, credentials: { ...api, token: `${id}.${secret}` } };
}

/** The token that `mintBootstrapToken` would keep, if there is one. It changes nothing. */
export async function findBootstrapToken(
  cluster: Cluster,
  options: MintOptions,
): Promise<BootstrapToken | undefined> {
  const { signal, ttlMs = defaultTtlMs } = options;
  checkLifetime(ttlMs);
  const id = idOf(options);
  const found = id === undefined ? undefined : await lookUp(cluster, id, signal);
  if (typeof found !== 'object' || !isOwn(found, options)) return undefined;
  if (!isWorthKeeping(tokenIn(found).expiresAt, ttlMs)) return undefined;
  return toResult(await apiServerOf(cluster, options), tokenIn(found), false);
}

/** A conflict is this very token after a lost answer, or an earlier run's. That one is kept or replaced. */
export async function mintBootstrapToken(
  cluster: Cluster,
  options: MintOptions = {},
): Promise<BootstrapToken> {
  const { nodeName, signal, ttlMs = defaultTtlMs } = options;
  checkLifetime(ttlMs);
  const id = idOf(options) ?? randomTokenId();
  const api = await apiServerOf(cluster, options);
  const record = { id, secret: randomTokenSecret(), expiresAt: expiryAfter(ttlMs) };

  const mint = async (attempt: number): Promise<BootstrapToken> => {
    const found = attempt > 1 ? await lookUp(cluster, id, signal) : undefined;
    if (typeof found === 'object') {
      if (!isOwn(found, options))
        throw kubeconfigError(
          'TOKEN_ID_TAKEN',
          `The Secret kube-system/${secretName(id)} is someone else's.`,
        );
      const existing = tokenIn(found);
      if (existing.secret === record.secret) return toResult(api, record, true);
      if (isWorthKeeping(existing.expiresAt, ttlMs)) return toResult(api, existing, false);
    }
    if (found !== undefined) await remove(cluster, id, found, signal);
    await cluster.create(secretsPath, tokenSecret(record, nodeName), { signal });
    return toResult(api, record, true);
  };
  return retry(mint, { retries: 4, minTimeout: 0, shouldRetry: ({ code }) => code === 'API_CONFLICT' });
}

/** Deletes winnode's token for a node, whichever run made it, or the one with an id. */
export async function deleteBootstrapTokens(
  cluster: Cluster,
  options: TokenSelector & ChangeOptions,
): Promise<{ changed: boolean; ids: string[] }> {
  const { signal, dryRun } = options;
  const id = idOf(options);
  if (id === undefined) throw coreError('USAGE', "To delete a token, give its node's name or its id.");
  const found = await lookUp(cluster, id, signal);
  let changed = found === 'unreadable' || (found !== undefined && isOwn(found, options));
  if (changed && found !== undefined && !dryRun) changed = await remove(cluster, id, found, signal);
  return { changed, ids: changed ? [id] : [] };
}
