import { count, type WinnodeError } from '@winnode/core';
import type { AnyAuthMethod, Prompt } from 'ssh2';
import { connectError, errorCatalog } from '../errors.js';
import type { Hop } from '../resolve/route.js';
import { AttemptFailure, capitalize } from './failure.js';

/** The course of one login: each key in turn, then the password, once. */
export class Authentication {
  readonly #hop: Hop;
  #keysOffered = 0;
  #serverMethods: readonly string[] | undefined;
  passwordSent = false;
  isKeyOnTrial = false;

  constructor(hop: Hop) {
    this.#hop = hop;
  }

  /** `methods` is what the server says may follow, or null before it has said anything. */
  next(methods: readonly string[] | null): AnyAuthMethod | undefined {
    const { user: username, credentials, keyTrial } = this.#hop;
    this.#serverMethods = methods ?? this.#serverMethods;
    if (keyTrial) return this.#nextInTrial(keyTrial.keys);
    const key = credentials.keys[this.#keysOffered];
    if (key && (this.#serverMethods?.includes('publickey') ?? true)) {
      this.#keysOffered++;
      return key.method(username, key.certificate);
    }
    if (!this.#serverMethods) return { type: 'none', username };
    const { password } = credentials;
    if (password === undefined || this.passwordSent || !this.#takesPassword) return undefined;
    if (this.#serverMethods.includes('password')) return { type: 'password', username, password };
    this.#serverMethods = [];
    const answer = ({ echo }: Prompt): string => {
      if (echo || this.passwordSent) return '';
      this.passwordSent = true;
      return password;
    };
    return {
      type: 'keyboard-interactive',
      username,
      prompt: (_name, _instructions, _language, prompts, finish) => finish(prompts.map(answer)),
    };
  }

  /** Call it as `method` goes to the server. */
  noteSent(method: AnyAuthMethod): void {
    if (method.type === 'password') this.passwordSent = true;
  }

  withheld(): AttemptFailure {
    const { label, user } = this.#hop;
    const message = `Other hosts refused the password of ${user}, so it was not tried on ${label}.`;
    const hint =
      'More tries could lock the account. Check the password, or run again with only the hosts that take it.';
    return new AttemptFailure(connectError('PASSWORD_REFUSED', message, { hint }), 'never');
  }

  refusal(tooManyTries = false): AttemptFailure {
    const { label, user, credentials, isBastion } = this.#hop;
    const server = capitalize(label);
    if (this.passwordSent) {
      return new AttemptFailure(
        connectError('PASSWORD_REFUSED', `${server} refused the password of ${user}.`),
        'never',
      );
    }
    const askForMore = (): Promise<boolean> => credentials.askForMore(this.#takesPassword);
    const refused = (message: string, advice: string): WinnodeError =>
      connectError('LOGIN_REFUSED', message, { hint: [...credentials.notes, advice].join(' ') });
    if (this.#keysOffered === 0) {
      const message = `${server} refused the login of ${user}: it takes ${this.#serverMethods?.join(' or ')}, and none was given.`;
      const hint = 'Give a key with -i or through the agent, or a password with --password-file.';
      return new AttemptFailure(refused(message, hint), 'never', askForMore);
    }
    const offered = count(this.#keysOffered, 'key');
    let message = `${server} refused the login of ${user} with ${offered}.`;
    let hint: string = errorCatalog.LOGIN_REFUSED.fix;
    if (isBastion) hint = "Check the bastion's user name, and that its authorized_keys holds your key.";
    if (credentials.keys.some(({ certificate }) => certificate)) {
      hint =
        "Check that sshd's TrustedUserCAKeys has the certificate's CA, and that the certificate names this user.";
    }
    const keysLeft = credentials.keys.length - this.#keysOffered;
    const untried = [
      keysLeft > 0 && count(keysLeft, 'more key'),
      credentials.password && 'the password',
    ].filter(Boolean);
    if (tooManyTries && untried.length > 0) {
      message = `${server} ended the login of ${user} after ${offered}, before winnode could try ${untried.join(' and ')}.`;
      hint =
        'It allows only a few tries (MaxAuthTries). Name only the right key with -i, or set IdentitiesOnly.';
    }
    // Only a new machine gets its key late, and a bastion's penalties would fall on every host behind it.
    const retry = isBastion && !credentials.proven ? 'never' : 'after-refusal';
    return new AttemptFailure(refused(message, hint), retry, askForMore);
  }

  /** Each key that is held back still uses up one of the server's tries, as it will once the server refuses it. */
  #nextInTrial(allowed: readonly string[]): AnyAuthMethod | undefined {
    const { user: username, credentials } = this.#hop;
    // Only the first of these is free.
    const none = { type: 'none', username } as const;
    if (!this.#serverMethods) return none;
    const key = credentials.keys[this.#keysOffered];
    if (!key) return undefined;
    this.#keysOffered++;
    this.isKeyOnTrial = !key.certificate && allowed.includes(key.publicKey.toString('base64'));
    return this.isKeyOnTrial ? key.method(username, undefined) : none;
  }

  get #takesPassword(): boolean {
    return (
      this.#serverMethods?.some((method) => method === 'password' || method === 'keyboard-interactive') ??
      false
    );
  }
}
