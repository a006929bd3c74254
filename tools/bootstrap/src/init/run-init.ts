import { readFile, stat } from 'node:fs/promises';
import { delimiter, dirname, resolve } from 'node:path';
import { sshOptionsFrom } from '@winnode/connect/command';
import { coreError, count, definedFields, isWinnodeError, writeFileAtomically } from '@winnode/core';
import type { CommandContext, CommandResult } from '@winnode/core/cli';
import {
  configText,
  describeCluster,
  readConfig,
  selectHosts,
  type ClusterDescription,
  type ConfigDraft,
} from '@winnode/fleet';
import { pluginTerminalOf } from '@winnode/node/command';
import { inventoryFrom } from '../cli/hosts.js';
import { quoteWord } from '../cli/next-command.js';
import { defaultConfig } from '../cli/unused-config.js';
import { draftFrom, pathsFrom } from './fields.js';
import type { InitArguments } from './flags.js';

/** It goes by the draft itself, so a config that `bootstrap` could not open or use is never written. */
async function readCluster(
  { fields }: ConfigDraft,
  baseDir: string | undefined,
  args: InitArguments,
  context: CommandContext,
): Promise<ClusterDescription | undefined> {
  const config = await readConfig({ content: JSON.stringify(fields) }, { baseDir });
  const ssh = {
    ...config.ssh,
    ...definedFields(sshOptionsFrom(args, context), ['password', 'passphrase', 'askSecret']),
  };
  const { logger, signal } = context;
  try {
    return await describeCluster({ ...config, ssh, logger, signal, terminal: pluginTerminalOf(context) });
  } catch (error) {
    const isNamed = (args.kubeconfig ?? args.context ?? args.tokenFile) !== undefined;
    // An error about a host has its name.
    if (isNamed || signal.aborted || !isWinnodeError(error) || error.host !== undefined) throw error;
    logger.warn(`The file names no cluster, as none could be read. ${error.message}`);
    return undefined;
  }
}

/** With no --kubeconfig, the file would otherwise follow whichever cluster the user turns to next. */
function defaultClusterFields(
  { context }: ClusterDescription,
  spell: ReturnType<typeof pathsFrom>,
): ConfigDraft['fields'] {
  const [only, ...others] = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  return { context, kubeconfig: others.length === 0 ? spell(only) : undefined };
}

function nextSteps(
  output: string,
  { fields }: ConfigDraft,
  cluster: ClusterDescription | undefined,
): { todo: string[]; command: string } {
  const { network } = cluster ?? {};
  const lacksNetwork = network !== undefined && !network.ready;
  const setsUp = lacksNetwork && network.canSetUp && fields.tokenFile === undefined;
  const todo = [
    !cluster && 'Name your cluster in it, as kubeconfig.',
    !fields.hosts && 'List your machines in it, under hosts.',
    cluster?.profile === 'openshift' &&
      !fields.payload &&
      "Name the payload folder of your release's WMCO image in it, as payload.",
    lacksNetwork && !setsUp && [...network.problems, network.fix ?? ''].join(' ').trim(),
  ].filter((line) => typeof line === 'string');
  const config = [defaultConfig, '-'].includes(output) ? [] : ['-c', output];
  const words = ['winnode', 'bootstrap', ...config, ...(setsUp ? ['--setup-network'] : [])];
  return { todo, command: words.map(quoteWord).join(' ') };
}

/** Whether the file changes. */
async function save(output: string, content: string, force: boolean, dryRun: boolean): Promise<boolean> {
  const existing = await stat(output).catch(() => undefined);
  if (existing?.isDirectory())
    throw coreError('USAGE', `${output} is a folder.`, { hint: `Name a file, such as ${defaultConfig}.` });
  if (existing?.isFile() && existing.size > 0) {
    if ((await readFile(output, 'utf8').catch(() => undefined)) === content) return false;
    if (!force) {
      throw coreError('USAGE', `${output} exists already.`, {
        hint: 'Pass --force to replace it, or name another file with -o.',
      });
    }
  }
  if (!dryRun) await writeFileAtomically(output, content, existing && existing.mode & 0o777);
  return true;
}

export async function runInit(args: InitArguments, context: CommandContext): Promise<CommandResult> {
  const { output = defaultConfig, force } = args;
  const { logger, dryRun } = context;
  // Nothing says where standard output will be saved, so its paths are whole.
  const folder = output === '-' ? undefined : dirname(resolve(output));
  const spell = pathsFrom(folder);
  const hosts = selectHosts((await inventoryFrom(args, logger)) ?? [], { names: args.targets }, { logger });
  const draft = draftFrom(args, hosts, spell, logger);
  const cluster = await readCluster(draft, folder, args, context);
  if (cluster && (args.kubeconfig ?? args.tokenFile) === undefined)
    Object.assign(draft.fields, defaultClusterFields(cluster, spell));

  const content = configText(draft, cluster);
  const { todo, command } = nextSteps(output, draft, cluster);
  const data = { output, content, hosts: hosts.map(({ target }) => target), cluster, todo, next: command };
  const advice = [...todo, 'Next, run this. With --dry-run, it only shows the plan.', `  ${command}`];
  if (output === '-') {
    logger.info([`Save this as ${defaultConfig}.`, ...advice].join('\n'));
    return { changed: false, data, text: content };
  }
  const changed = await save(output, content, force, dryRun);
  const outcome = changed ? (dryRun ? 'Would write' : 'Wrote') : 'No change to';
  const summary = [
    `${outcome} ${output}, with ${count(hosts.length, 'host')}.`,
    ...(cluster ? [`It is for the ${cluster.profile} cluster at ${cluster.server}.`] : []),
  ].join('\n');
  return { changed, data, text: (dryRun ? [content, summary] : [summary, ...advice]).join('\n') };
}
