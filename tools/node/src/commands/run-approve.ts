import { withCluster } from '@winnode/cluster/command';
import { coreError, count, isMapping, labelOf, parseYaml, readText } from '@winnode/core';
import type { CommandContext, CommandResult, FlagArguments } from '@winnode/core/cli';
import { checkIdentity, identityFromFacts, type NodeIdentity } from '../approve/identity.js';
import { approveNode, notServedError, refusalsFor } from '../approve/join.js';
import { approveRenewals, watchRenewals } from '../approve/renewals.js';
import { describeDecision, type Decision } from '../approve/requests.js';
import type { approveFlags } from './approve-flags.js';

type Arguments = FlagArguments<typeof approveFlags> & { name: string | undefined };

async function addressesInFacts(name: string, path: string): Promise<readonly string[]> {
  const label = labelOf({ path }, 'The facts file');
  const printed = await parseYaml(await readText({ path }, 'The facts file'), label);
  const facts = isMapping(printed) && isMapping(printed.facts) ? printed.facts : printed;
  const { hostName, dnsSuffix = '', addresses } = isMapping(facts) ? facts : {};
  if (typeof hostName !== 'string' || typeof dnsSuffix !== 'string' || !Array.isArray(addresses)) {
    throw coreError('BAD_INPUT', `${label} lacks the host's hostName and addresses.`, {
      hint: 'Write it with `winnode connect TARGET --json`.',
    });
  }
  return identityFromFacts(name, { hostName, dnsSuffix, addresses: addresses.map(String) }).addresses;
}

async function identityFrom(name: string, { address, facts }: Arguments): Promise<NodeIdentity> {
  const addresses = [
    ...address.flatMap((list) => list.split(',')),
    ...(facts === undefined ? [] : await addressesInFacts(name, facts)),
  ];
  checkIdentity({ name, addresses });
  if (addresses.length > 0) return { name, addresses };
  throw coreError(
    'USAGE',
    `The addresses of ${name} are needed, as those that a Node claims prove nothing.`,
    {
      hint: 'Pass --address IP, or --facts with what `winnode connect TARGET --json` printed.',
    },
  );
}

function textOf(decisions: readonly Decision[], { dryRun }: CommandContext): string {
  const text = decisions.map(describeDecision).join('\n') || 'No certificate request is pending.';
  return dryRun ? text.replace(/^Approved/gm, 'Would approve') : text;
}

async function approveOne(name: string, args: Arguments, context: CommandContext): Promise<CommandResult> {
  const identity = await identityFrom(name, args);
  const { rejoin, requester: requesters, wait: waitMs = context.timeoutMs ?? 60_000 } = args;
  const result = await withCluster(args, context, (cluster) =>
    approveNode(cluster, identity, { ...context, rejoin, requesters, waitMs }),
  );
  const { changed, served, decisions } = result;
  const outcome = { changed, data: { name, served, decisions } };
  if (!served && !context.dryRun) {
    const problem = notServedError(name, result);
    if (!changed || refusalsFor(name, decisions).length > 0) return { ...outcome, error: problem };
    context.logger.warn(`No serving request came from ${name}. If its kubelet sends one, run this again.`);
  }
  return { ...outcome, text: textOf(decisions, context) };
}

function approveAll(args: Arguments, context: CommandContext): Promise<CommandResult> {
  return withCluster(args, context, async (cluster) => {
    if (args.watch) {
      context.logger.info('Watching for renewals.');
      const { approved } = await watchRenewals(cluster, context);
      return { changed: approved > 0, data: { approved }, text: `Approved ${count(approved, 'request')}.` };
    }
    const { changed, decisions } = await approveRenewals(cluster, context);
    return { changed, data: { decisions }, text: textOf(decisions, context) };
  });
}

export async function runApprove(args: Arguments, context: CommandContext): Promise<CommandResult> {
  const { name, all, watch, address, facts, rejoin, requester } = args;
  if (all) {
    if (name === undefined && facts === undefined && !rejoin && address.length + requester.length === 0) {
      return approveAll(args, context);
    }
    throw coreError('USAGE', '--all goes by the join records, so it takes no name, addresses or requesters.');
  }
  if (watch) throw coreError('USAGE', '--watch needs --all.');
  if (name === undefined) throw coreError('USAGE', 'Name the node, or pass --all.');
  return approveOne(name, args, context);
}
