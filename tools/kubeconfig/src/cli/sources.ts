import { withCluster } from '@winnode/cluster/command';
import { coreError, parseDuration } from '@winnode/core';
import { networkOptionsFrom, type CommandContext } from '@winnode/core/cli';
import { checkNodeName } from '@winnode/node';
import { findBootstrapToken, mintBootstrapToken } from '../bootstrap-token.js';
import { inspectCertificates } from '../certificates.js';
import { credentialsFromSecret, openShiftCredentials } from '../cluster.js';
import { credentialsFromToken, type Credentials } from '../credentials.js';
import { discoverCredentials } from '../discovery.js';
import { credentialsFromIgnition } from '../ignition.js';
import { readJoinValues } from '../join-line.js';
import { checkLifetime } from '../lifetime.js';
import { issueWith, keepCertificate, loadIssuer } from '../node-certificate.js';
import { splitBootstrapToken } from '../token-format.js';
import type { Arguments } from './flags.js';
import type { FormName } from './forms.js';

const longestTtlMs = 100 * 365 * 86_400_000;

export interface Outcome {
  /** Undefined in a dry run that would have to make a credential. */
  credentials: Credentials | undefined;
  /** What is made, or in a dry run would be. */
  made?: 'token' | 'certificate';
  tokenId?: string;
  expiresAt?: Date;
}

/** `earlier` is what the output file holds now. A credential there that is still good is kept. */
type Source = (
  args: Arguments,
  context: CommandContext,
  earlier: Credentials | undefined,
) => Promise<Outcome>;

function ttlOf({ ttl }: Arguments): number | undefined {
  if (ttl === undefined) return undefined;
  const ttlMs = parseDuration(ttl, '--ttl', longestTtlMs);
  checkLifetime(ttlMs);
  return ttlMs;
}

const fromToken: Source = async ({ server = '', ca = '', tokenFile = '' }) => ({
  credentials: await credentialsFromToken({ server, ca: { path: ca }, token: { path: tokenFile } }),
});

const fromDiscovery: Source = async (args, { logger, signal }) => {
  const { server, tokenFile = '', caHash: caHashes } = args;
  const join = await readJoinValues({ server, token: { path: tokenFile }, caHashes }, { logger });
  return { credentials: await discoverCredentials({ ...networkOptionsFrom(args), ...join, logger, signal }) };
};

const fromIgnition: Source = async (args, { logger, signal }) => {
  const { ignitionSourceFrom, resolveIgnition } = await import('@winnode/ignition');
  const ca = args.ca === undefined ? undefined : { path: args.ca };
  const ignition = await resolveIgnition(ignitionSourceFrom(args.ignition ?? ''), {
    ...networkOptionsFrom(args),
    ca,
    logger,
    signal,
  });
  return { credentials: await credentialsFromIgnition(ignition) };
};

const fromCaKey: Source = async (args, { dryRun }, earlier) => {
  const { server = '', ca = '', caKey = '', nodeName = '' } = args;
  const issuer = await loadIssuer({
    server,
    ca: { path: ca },
    caKey: { path: caKey },
    nodeName,
    ttlMs: ttlOf(args),
  });
  const kept = keepCertificate(issuer, earlier);
  if (kept)
    return { credentials: kept, expiresAt: inspectCertificates(kept.clientCertificate.cert)[0]?.notAfter };
  return {
    credentials: dryRun ? undefined : await issueWith(issuer),
    made: 'certificate',
    expiresAt: issuer.notAfter,
  };
};

const fromSecret: Source = async (args, context) => {
  const [, namespace, name] = /^([a-z\d][a-z\d-]*)\/([a-z\d][a-z\d.-]*)$/.exec(args.secret ?? '') ?? [];
  if (namespace === undefined || name === undefined) {
    throw coreError('USAGE', '--secret must be NAMESPACE/NAME, in lower case.');
  }
  return {
    credentials: await withCluster(args, context, (cluster) =>
      credentialsFromSecret(cluster, { namespace, name, logger: context.logger }),
    ),
  };
};

const fromCluster: Source = (args, context, earlier) => {
  const { nodeName } = args;
  if (nodeName !== undefined) checkNodeName(nodeName);
  const ttlMs = ttlOf(args);
  const earlierId = earlier && 'token' in earlier ? splitBootstrapToken(earlier.token)?.id : undefined;
  return withCluster(args, context, async (cluster) => {
    const credentials = await openShiftCredentials(cluster);
    if (credentials) return { credentials };
    const wanted = { nodeName, ttlMs, logger: context.logger };
    const kept = await findBootstrapToken(cluster, { ...wanted, id: earlierId });
    const token = kept ?? (context.dryRun ? undefined : await mintBootstrapToken(cluster, wanted));
    const made = token?.created === false ? undefined : 'token';
    return { credentials: token?.credentials, made, tokenId: token?.id, expiresAt: token?.expiresAt };
  });
};

export const sources: Readonly<Record<Exclude<FormName, 'delete'>, Source>> = {
  token: fromToken,
  discovery: fromDiscovery,
  ignition: fromIgnition,
  certificate: fromCaKey,
  secret: fromSecret,
  cluster: fromCluster,
};
