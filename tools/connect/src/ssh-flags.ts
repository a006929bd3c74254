import { withoutUndefined, type Host } from '@winnode/core';
import { flagGroup, type CommandContext, type FlagArguments } from '@winnode/core/cli';
import type { ConnectOptions } from './options.js';

export const targetPositional = { describe: '[user@]host[:port], or an alias from the SSH config' } as const;

export const sshFlags = flagGroup('SSH', {
  identity: { type: 'list', placeholder: 'FILE', alias: 'i', describe: 'A private key file' },
  user: { type: 'string', alias: 'l', describe: 'The user, for a target that names none' },
  sshConfig: {
    type: 'string',
    placeholder: 'FILE',
    alias: 'F',
    describe: 'The SSH config file, or none',
    defaultText: '~/.ssh/config',
  },
  jump: {
    type: 'string',
    placeholder: 'HOSTS',
    alias: 'J',
    describe: 'Bastions to go through, with commas between',
  },
  knownHosts: {
    type: 'string',
    placeholder: 'FILE',
    describe: 'The known_hosts file',
    defaultText: '~/.ssh/known_hosts',
  },
  hostKeyPolicy: {
    type: 'string',
    choices: ['strict', 'accept-new', 'off'],
    describe: 'How to check host keys',
    defaultText: 'accept-new',
  },
  hostKey: {
    type: 'string',
    placeholder: 'FINGERPRINT',
    describe: "The host key's fingerprint, SHA256:..., in place of known_hosts",
  },
  passphraseFile: {
    type: 'string',
    describe: "A file with the key's passphrase (or set WINNODE_PASSPHRASE)",
  },
  passwordFile: { type: 'string', describe: 'A file with the login password (or set WINNODE_PASSWORD)' },
  connectTimeout: {
    type: 'duration',
    describe: 'How long to wait for SSH',
    defaultText: '--timeout, or 30s',
  },
  loginWait: { type: 'duration', describe: 'How long to retry a refused key', defaultText: '30s' },
});

export type SshArguments = Partial<FlagArguments<typeof sshFlags>>;

/** A flag that was not given leaves no key, so the result can be spread over a config file's values. */
export function sshOptionsFrom(args: SshArguments, context: CommandContext): ConnectOptions {
  const secret = (path: string | undefined, variable: string): ConnectOptions['password'] =>
    path === undefined ? process.env[variable] || undefined : { path };
  const options: ConnectOptions = {
    identity: args.identity?.length ? args.identity : undefined,
    user: args.user,
    sshConfig: args.sshConfig,
    jump: args.jump,
    knownHosts: args.knownHosts,
    hostKeyPolicy: args.hostKeyPolicy,
    hostKey: args.hostKey,
    passphrase: secret(args.passphraseFile, 'WINNODE_PASSPHRASE'),
    password: secret(args.passwordFile, 'WINNODE_PASSWORD'),
    connectTimeoutMs: args.connectTimeout ?? context.timeoutMs,
    loginWaitMs: args.loginWait,
    askSecret: context.askSecret,
    keyCache: new Map(),
    logger: context.logger,
    onProgress: context.onProgress,
    signal: context.signal,
  };
  return withoutUndefined(options);
}

/** Logs in as the flags say, and closes the host when `work` ends. */
export function withHost<Result>(
  target: string,
  args: SshArguments,
  context: CommandContext,
  work: (host: Host) => Promise<Result>,
): Promise<Result> {
  return withLogin(target, sshOptionsFrom(args, context), work);
}

export async function withLogin<Result>(
  target: string,
  login: ConnectOptions,
  work: (host: Host) => Promise<Result>,
): Promise<Result> {
  const [{ connect }, { toWinnodeError }] = await Promise.all([
    import('./connect.js'),
    import('@winnode/core'),
  ]);
  const host = await connect(target, login);
  try {
    return await work(host);
  } catch (cause) {
    const error = toWinnodeError(cause);
    error.host ??= target;
    throw error;
  } finally {
    await host.close();
  }
}
