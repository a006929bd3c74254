import { access, constants, realpath, stat } from 'node:fs/promises';
import { delimiter, dirname } from 'node:path';
import { withCluster } from '@winnode/cluster/command';
import { coreError, isWinnodeError, readText } from '@winnode/core';
import type { CommandContext, CommandResult } from '@winnode/core/cli';
import { deleteBootstrapTokens } from '../bootstrap-token.js';
import { normalizeServer, type Credentials } from '../credentials.js';
import { formatKubeconfig, parseCredentials, writeKubeconfig } from '../file.js';
import type { Arguments } from './flags.js';
import { chooseForm } from './forms.js';
import { sources } from './sources.js';

export async function runKubeconfig(args: Arguments, context: CommandContext): Promise<CommandResult> {
  const form = chooseForm(args, context.argv, Boolean(process.env.KUBECONFIG));
  if (form === 'delete') return deleteToken(args, context);
  const path = args.output === '-' ? undefined : args.output;
  const override = args.nodeApiServer && {
    server: normalizeServer(args.nodeApiServer, '--node-api-server'),
    serverName: undefined,
  };
  const earlier = path === undefined ? undefined : await prepareOutput(path, args);

  const { credentials: found, made, ...facts } = await sources[form](args, context, earlier);
  if (!found) {
    const writing = path === undefined ? '' : ` and write ${path}`;
    return { changed: true, data: { path }, text: `Would make a ${made}${writing}.` };
  }
  const credentials = { ...found, ...override };
  if (made === 'token') {
    const selector =
      args.nodeName === undefined ? `--token-id ${facts.tokenId}` : `--node-name ${args.nodeName}`;
    context.logger.info(
      `The token ${facts.tokenId} lasts until ${facts.expiresAt?.toISOString()}. Once the node has joined, delete it with --delete-token ${selector}.`,
    );
  }

  const data = { server: credentials.server, ...facts };
  if (path === undefined) {
    const kubeconfig = formatKubeconfig(credentials);
    return { changed: made === 'token', data: { ...data, kubeconfig }, text: kubeconfig };
  }
  const { changed } = await writeKubeconfig(path, credentials, context);
  const text = changed ? `${context.dryRun ? 'Would write' : 'Wrote'} ${path}.` : `No change to ${path}.`;
  return { changed, data: { ...data, path }, text };
}

/** Fails before any token is minted for a file that could not be written. Returns what the file holds now. */
async function prepareOutput(path: string, args: Arguments): Promise<Credentials | undefined> {
  const unwritable = (why: string, hint?: string): Error =>
    coreError('OUTPUT_UNWRITABLE', `Cannot write ${path}: ${why}.`, { hint });
  const existing = await stat(path, { bigint: true }).catch(() => undefined);
  if (existing?.isDirectory()) throw unwritable('it is a folder', 'Name a file.');
  if (existing && !existing.isFile()) return undefined;
  await access(dirname(existing ? await realpath(path) : path), constants.W_OK).catch(() => {
    throw unwritable('its folder does not exist or is not writable');
  });
  if (!existing) return undefined;

  const kubeconfigs =
    args.kubeconfig ??
    ((args.server ?? args.ignition) ? undefined : process.env.KUBECONFIG?.split(delimiter));
  for (const input of [kubeconfigs, args.ca, args.caKey, args.tokenFile, args.ignition].flat()) {
    const other =
      input === undefined ? undefined : await stat(input, { bigint: true }).catch(() => undefined);
    if (other?.ino === existing.ino && other.dev === existing.dev) {
      throw unwritable('it is one of the inputs', 'Name another file with -o.');
    }
  }
  try {
    return await parseCredentials(await readText({ path }, 'The file'), path);
  } catch (error) {
    if (isWinnodeError(error)) return undefined;
    throw error;
  }
}

async function deleteToken(args: Arguments, context: CommandContext): Promise<CommandResult> {
  const { tokenId: id, nodeName } = args;
  const { dryRun } = context;
  const selector = id === undefined ? { nodeName } : { id };
  const { changed, ids } = await withCluster(args, context, (cluster) =>
    deleteBootstrapTokens(cluster, { ...selector, dryRun }),
  );
  const text = changed
    ? `${dryRun ? 'Would delete' : 'Deleted'} the token ${ids.join(', ')}.`
    : "No change: the cluster has no such token of winnode's.";
  return { changed, data: { tokenIds: ids }, text };
}
