import { exec } from 'node:child_process';
import { BlockList, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { wordsOf, type Directive } from './config-file.js';
import { localUser } from './local-files.js';
import { matchesPatterns } from './patterns.js';
import { expandCommand, type Connection, type Tokens } from './tokens.js';

export interface Criterion {
  name: string;
  negated: boolean;
  argument: string;
}

/** What is known when a Match line is read. */
export interface MatchFacts {
  connection: Connection;
  tokens: Tokens;
  tag: string;
  isBastion: boolean;
  isFinalPass: boolean;
}

const execTimeoutMs = 10_000;

export function criteriaOf(directive: Directive): Criterion[] {
  const words = wordsOf(directive);
  const criteria: Criterion[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, negation, name = '', joined] = /^(!?)([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const argument = /^(?:all|final|canonical)$/i.test(name) ? '' : (joined ?? words.shift() ?? '');
    criteria.push({ name: name.toLowerCase(), negated: Boolean(negation), argument });
  }
  return criteria;
}

function succeeds(command: string): Promise<boolean> {
  return new Promise((resolve) => {
    exec(command, { timeout: execTimeoutMs, windowsHide: true }, (error) => resolve(!error)).stdin?.end();
  });
}

function isOnNetwork(cidrs: string): boolean | undefined {
  const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');
  const networks = new BlockList();
  try {
    for (const [address = '', prefix] of cidrs.split(',').map((cidr) => cidr.split('/'))) {
      if (prefix === undefined) networks.addAddress(address, familyOf(address));
      else networks.addSubnet(address, Number(prefix), familyOf(address));
    }
  } catch {
    return undefined;
  }
  const own = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  return own.some(({ address }) => networks.check(address, familyOf(address)));
}

/** Before any negation. Undefined for a criterion that winnode cannot judge. */
export async function holds(
  directive: Directive,
  { name, argument }: Criterion,
  facts: MatchFacts,
): Promise<boolean | undefined> {
  const { alias, hostname, user } = facts.connection;
  if (name === 'all') return true;
  if (name === 'final' || name === 'canonical') return facts.isFinalPass;
  if (name === 'exec') return succeeds(expandCommand(directive, argument, facts.tokens));
  if (name === 'localnetwork') return isOnNetwork(argument);
  if (name === 'host' || name === 'originalhost') {
    return matchesPatterns(
      argument.toLowerCase().split(','),
      name === 'host' ? hostname : alias.toLowerCase(),
    );
  }
  if (name === 'tagged' && facts.tag === '') return argument === '';
  const subject = new Map([
    ['user', user],
    ['localuser', localUser()],
    ['tagged', facts.tag],
    ['sessiontype', facts.isBastion ? 'none' : 'exec'],
  ]).get(name);
  return subject === undefined ? undefined : matchesPatterns(argument.split(','), subject);
}
