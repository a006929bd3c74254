import { connectError } from '../errors.js';
import { hostKeyAlgorithmsOf } from '../login/algorithms.js';
import { Credentials } from '../login/credentials.js';
import { HostKeyCheck, parseFingerprint } from '../login/host-key.js';
import type { ConnectOptions, HostKeyPolicy } from '../options.js';
import { readSshConfig, type Directive } from './config-file.js';
import { knownHostsOf } from './host-key-files.js';
import { HostSettings } from './host-settings.js';
import { reviewKeywords } from './keywords.js';
import { formatAddress, isPort, isUserName, parseTarget, type Endpoint, type Target } from './target.js';
import { expandCommand, expandTokens, proxyTokens } from './tokens.js';

export interface ProxyCommand {
  line: string;
  /** As the config has it, and so the same for all hosts behind one bastion. */
  template: string;
  /** The same command for another server. Undefined if it does not take its address from tokens. */
  lineTo: ((hostname: string, port: number) => string) | undefined;
}

/** One server to log in to: a bastion, or last of all the target. */
export interface Hop extends Endpoint {
  /** How messages name it in mid-sentence. */
  label: string;
  isBastion: boolean;
  proxyCommand: ProxyCommand | undefined;
  settings: HostSettings;
  credentials: Credentials;
  hostKey: HostKeyCheck;
  keyTrial: ConnectOptions['keyTrial'];
}

interface Stop {
  settings: HostSettings;
  proxyCommand?: ProxyCommand;
}

const maxJumps = 8;
const policyByWord: Readonly<Record<string, HostKeyPolicy>> = {
  yes: 'strict',
  true: 'strict',
  ask: 'accept-new',
  'accept-new': 'accept-new',
  no: 'off',
  false: 'off',
  off: 'off',
};

function proxyCommandOf(directive: Directive, { endpoint }: HostSettings): ProxyCommand {
  const template = directive.text;
  const lineTo = (hostname: string, port: number): string =>
    expandCommand(directive, template, proxyTokens({ ...endpoint, hostname, port }));
  const takesAnyAddress = template.includes('%h') && template.includes('%p');
  return {
    line: lineTo(endpoint.hostname, endpoint.port),
    template,
    lineTo: takesAnyAddress ? lineTo : undefined,
  };
}

async function stopsTo(
  target: Target & { jump: string | undefined },
  config: Directive[][],
  options: ConnectOptions,
  depth = 0,
): Promise<Stop[]> {
  if (depth > maxJumps) {
    throw connectError(
      'BAD_SSH_CONFIG',
      `The way through ${target.host} loops or has more than ${maxJumps} bastions.`,
      {
        hint: 'Give the bastion "ProxyJump none", above any Host pattern that matches it.',
      },
    );
  }
  const settings = await HostSettings.of({ ...target, isBastion: depth > 0 }, config, options);
  reviewKeywords(settings);
  const { proxy, bastions } = settings;
  if (proxy?.keyword === 'proxycommand') return [{ settings, proxyCommand: proxyCommandOf(proxy, settings) }];
  if (bastions === undefined) return [{ settings }];
  // An IPv6 address may have a % of its own, before its zone.
  const hasTokens = proxy && !/\[[\da-f:]+%[^%]/i.test(bastions);
  const earlier = (
    hasTokens ? expandTokens(proxy, bastions, proxyTokens(settings.endpoint)) : bastions
  ).split(',');
  const last = parseTarget(
    earlier.pop() ?? '',
    proxy ? `${proxy.where} is not usable: the bastion` : 'The bastion',
  );
  // As in OpenSSH, only the first bastion of a list is reached by its own proxy settings.
  const jump = earlier.length > 0 ? earlier.join(',') : undefined;
  return [...(await stopsTo({ ...last, jump }, config, options, depth + 1)), { settings }];
}

async function prepareHop(
  { settings, proxyCommand }: Stop,
  isBastion: boolean,
  options: ConnectOptions,
): Promise<Hop> {
  const { user, hostname, port, alias } = settings.endpoint;
  const address = formatAddress(settings.endpoint);
  if (!isUserName(user)) throw connectError('BAD_TARGET', `There is no valid user name for ${address}.`);
  const named = alias.toLowerCase() === hostname ? address : `${alias} (${address})`;
  const label = isBastion ? `the bastion ${named}` : address;
  const hostKey = new HostKeyCheck({
    label,
    policy: options.hostKeyPolicy ?? settings.choice('stricthostkeychecking', policyByWord) ?? 'accept-new',
    fingerprint: isBastion || options.hostKey === undefined ? undefined : parseFingerprint(options.hostKey),
    knownHosts: await knownHostsOf(settings, options),
    algorithms: hostKeyAlgorithmsOf(settings),
    allowsAuthority: (algorithm) =>
      settings.allows('casignaturealgorithms', algorithm, algorithm !== 'ssh-rsa'),
  });
  const credentials = await Credentials.load(
    settings,
    isBastion ? { ...options, password: undefined } : options,
  );
  const keyTrial = isBastion ? undefined : options.keyTrial;
  return { user, hostname, port, label, isBastion, proxyCommand, settings, hostKey, credentials, keyTrial };
}

export async function resolveRoute(text: string, options: ConnectOptions): Promise<Hop[]> {
  const { host, user = options.user, port = options.port } = parseTarget(text);
  if (port !== undefined && !isPort(String(port))) {
    throw connectError('BAD_TARGET', `The port ${port} is not a number from 1 to 65535.`);
  }
  const stops = await stopsTo(
    { host, user, port, jump: options.jump },
    await readSshConfig(options),
    options,
  );
  const shared = { ...options, keyCache: options.keyCache ?? new Map<string, Promise<unknown>>() };
  const hops: Hop[] = [];
  for (const stop of stops) hops.push(await prepareHop(stop, stop !== stops.at(-1), shared));
  return hops;
}
