import { isWinnodeError } from '@winnode/core';
import type { ConnectOptions } from '../options.js';
import type { HostSettings } from '../resolve/host-settings.js';
import { isMissing, loadOnce, warnOnce } from '../resolve/local-files.js';
import { formatAddress } from '../resolve/target.js';
import { listAgentKeys, type LoginKey } from './agent.js';
import { withCertificate } from './certificate-login.js';
import { flawOf } from './certificate.js';
import { keyFilesOf, openKey, publicKeyOfFile, readKeyFile, readSecret, type KeyFile } from './key-files.js';
import { warnOfKeys, warnOfPassword } from './login-rules.js';
import { isLocked } from './private-key.js';
import { readUserCertificates, type UserCertificate } from './user-certificates.js';

const shown = ({ certificate, publicKey }: LoginKey): Buffer => certificate?.blob ?? publicKey;

/** What may log in to one hop. A key that was given must be usable; one that was only found may be passed over. */
export class Credentials {
  password: string | undefined;
  /** The server has accepted these before, so nobody is asked for others. */
  proven = false;
  readonly #settings: HostSettings;
  readonly #options: ConnectOptions;
  readonly #files: KeyFile[];
  readonly #keys: LoginKey[] = [];
  readonly #locked: { file: KeyFile; text: string }[] = [];
  readonly #passedOver: string[] = [];
  #certificates: UserCertificate[] = [];

  private constructor(settings: HostSettings, options: ConnectOptions) {
    this.#settings = settings;
    this.#options = options;
    this.#files = keyFilesOf(settings, options);
  }

  static async load(settings: HostSettings, options: ConnectOptions): Promise<Credentials> {
    const credentials = new Credentials(settings, options);
    if (options.password !== undefined) {
      credentials.password = await readSecret(options.password, 'The password file', options);
      warnOfPassword(settings, { isAsked: false });
      // Keys that nobody named would only use up the server's MaxAuthTries.
      if (!credentials.#keyWasNamed) return credentials;
    }
    await credentials.#loadKeys();
    await credentials.readCertificates();
    warnOfKeys(settings, credentials.#keys);
    return credentials;
  }

  /** In the order of offering: each key, and then its certificates. */
  get keys(): LoginKey[] {
    const offers = this.#keys.flatMap((key) => {
      const own = this.#certificates.filter((certificate) => certificate.key.equals(key.publicKey));
      return [key, ...own.map((certificate) => ({ ...key, certificate }))];
    });
    return offers.filter(
      (key, index) => offers.findIndex((other) => shown(other).equals(shown(key))) === index,
    );
  }

  /** Sentences for a refused login, about what was passed over or looks wrong. */
  get notes(): string[] {
    const { user: name } = this.#settings.endpoint;
    const wanted = { kind: 'user', name, matches: (each: string) => each === name } as const;
    const flaws = [...this.#certificates, ...this.#keys.flatMap((key) => key.certificate ?? [])].flatMap(
      (each) => {
        const hasKey = this.#keys.some(({ publicKey }) => publicKey.equals(each.key));
        const flaw = hasKey ? flawOf(each, wanted) : 'belongs to none of the keys that are open';
        return flaw ? `${each.label} ${flaw}.` : [];
      },
    );
    const sharing = this.#settings.find('controlpath', /^(?!none$)/);
    const unshared = sharing ? [`${sharing.where} lets ssh share a login, which winnode cannot do.`] : [];
    return [...flaws, ...this.#passedOver, ...unshared];
  }

  async readCertificates(): Promise<void> {
    this.#certificates = await readUserCertificates(this.#files, this.#settings, this.#options);
  }

  /** After a refusal, asks the user for what is left to try. False if there is nothing. */
  async askForMore(serverTakesPassword: boolean): Promise<boolean> {
    const { askSecret } = this.#options;
    if (!askSecret || this.proven) return false;
    if (await this.#unlockNext()) return true;
    if (!serverTakesPassword || this.#keyWasNamed || this.password !== undefined) return false;
    const { endpoint } = this.#settings;
    const question = `Password for ${endpoint.user}@${formatAddress(endpoint)}: `;
    warnOfPassword(this.#settings, { isAsked: true });
    this.password = await loadOnce(this.#options, question, () => askSecret(question));
    return true;
  }

  get #keyWasNamed(): boolean {
    return this.#files.some(({ origin }) => origin !== 'default');
  }

  async #loadKeys(): Promise<void> {
    const agentKeys = await listAgentKeys(this.#settings, this.#options, this.#passedOver);
    const problems: Error[] = [];
    for (const file of this.#files) {
      try {
        await this.#addFile(file, agentKeys);
      } catch (error) {
        if (file.origin === 'option' || !isWinnodeError(error)) throw error;
        if (file.origin === 'config') problems.push(error);
        if (file.origin === 'config' || !isMissing(error)) this.#passedOver.push(error.message);
        this.#options.logger?.debug(`${error.message} It is not used.`);
      }
    }
    if (!this.#settings.isOn('identitiesonly')) {
      // Certificates go last, so that they take none of the server's few tries from a plain key.
      this.#keys.push(...agentKeys.toSorted((a, b) => Number(!b.certificate) - Number(!a.certificate)));
    }
    if (this.#keys.length === 0 && this.password === undefined) {
      const unlocked = await this.#unlockNext();
      if (!unlocked && problems[0]) throw problems[0];
    }
    // OpenSSH too says nothing of an IdentityFile that does not exist.
    for (const problem of problems.filter((each) => !isMissing(each))) {
      warnOnce(this.#options, `${problem.message} It is not used.`);
    }
  }

  async #addFile(file: KeyFile, agentKeys: readonly LoginKey[]): Promise<void> {
    const text = await readKeyFile(file, this.#options);
    const publicKey = agentKeys.length > 0 ? await publicKeyOfFile(file, text) : undefined;
    const held = agentKeys.filter((key) => publicKey?.equals(key.publicKey));
    this.#keys.push(...held);
    if (held.some(({ certificate }) => !certificate)) return;
    if (isLocked(text) && file.origin !== 'option' && this.#options.passphrase === undefined) {
      this.#locked.push({ file, text });
    } else await this.#open(file, text);
  }

  async #unlockNext(): Promise<boolean> {
    const next = this.#locked.shift();
    if (next) await this.#open(next.file, next.text);
    return next !== undefined;
  }

  async #open(file: KeyFile, text: string): Promise<void> {
    const key = await openKey(file, text, this.#options);
    this.#keys.push({
      publicKey: key.getPublicSSH(),
      method: (username, certificate) => ({
        type: 'publickey',
        username,
        key: withCertificate(key, certificate),
      }),
    });
  }
}
