import { createHash } from 'node:crypto';
import { hostname as localHostName } from 'node:os';
import { connectError } from '../errors.js';
import type { Directive } from './config-file.js';
import { localUser } from './local-files.js';
import type { Endpoint } from './target.js';

/** By the letter after the %. */
export type Tokens = Readonly<Record<string, string | undefined>>;

export interface Connection extends Endpoint {
  /** The name as the target has it. */
  alias: string;
  keyAlias: string;
  /** The last bastion's name, or empty. */
  jumpHost: string;
}

// Neither sh nor cmd.exe gives these a meaning, inside quotes or outside.
const inertInAnyShell = /^$|^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.@:+/-]*$|^::[\da-f:.]*$/iu;

/** Those of ProxyCommand and ProxyJump. */
export function proxyTokens({ alias, keyAlias, hostname, port, user }: Connection): Tokens {
  return { h: hostname, k: keyAlias, n: alias, p: String(port), r: user };
}

export function allTokens(connection: Connection, home: string): Tokens {
  const { hostname, port, user, jumpHost } = connection;
  const local = localHostName();
  return {
    ...proxyTokens(connection),
    C: createHash('sha1').update(`${local}${hostname}${port}${user}${jumpHost}`).digest('hex'),
    d: home,
    i: String(process.getuid?.() ?? 0),
    j: jumpHost,
    L: local.split('.')[0],
    l: local,
    u: localUser(),
  };
}

export function unknownToken(text: string, tokens: Tokens): string | undefined {
  return text.match(/%.?/g)?.find((token) => token !== '%%' && tokens[token.slice(1)] === undefined);
}

/** `variable` fills in `${NAME}`, for the keywords that take it. */
export function expandTokens(
  { name, where }: Directive,
  text: string,
  tokens: Tokens,
  variable?: (name: string) => string,
): string {
  const unknown = unknownToken(text, tokens);
  if (unknown) {
    const known = Object.keys(tokens).sort().join(' %');
    throw connectError('BAD_SSH_CONFIG', `${where} has the unknown token ${unknown}.`, {
      hint: `${name} takes %${known}. Write %% for a percent sign.`,
    });
  }
  return text.replace(/%(.)|\$\{(\w+)\}/g, (written, letter?: string, variableName?: string) =>
    letter ? (tokens[letter] ?? '%') : (variable?.(variableName ?? '') ?? written),
  );
}

/** A command for the local shell. A name that the shell could read as code is refused. */
export function expandCommand(directive: Directive, command: string, tokens: Tokens): string {
  for (const [, letter = ''] of command.matchAll(/%(.)/g)) {
    const value = tokens[letter] ?? '';
    if ('hjknr'.includes(letter) && !inertInAnyShell.test(value)) {
      throw connectError(
        'BAD_TARGET',
        `${directive.where} cannot take "${value}" for %${letter}: a shell would alter it.`,
        { hint: 'Write the name into the command itself, or use ProxyJump.' },
      );
    }
  }
  return expandTokens(directive, command, tokens);
}

/** `exec` makes a POSIX shell give way to the command, so that ending the process ends the command. */
export function shellLine(command: string): string {
  return process.platform === 'win32' ? command : `exec ${command}`;
}
