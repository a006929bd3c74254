import { connectError } from '../errors.js';
import type { ConnectOptions } from '../options.js';
import { canonicalName } from './canonical-name.js';
import { wordsOf, type Directive } from './config-file.js';
import { expandHome, homeFolder, localUser, warnOnce } from './local-files.js';
import { criteriaOf, holds } from './match.js';
import { matchesPatterns } from './patterns.js';
import { isHostName, isPort, type Target } from './target.js';
import { allTokens, expandTokens, unknownToken, type Connection, type Tokens } from './tokens.js';

interface Subject extends Target {
  /** Bastions that are given in place of the config's. */
  jump: string | undefined;
  isBastion: boolean;
}

/** What the SSH config says about one target. For each keyword, the first line that applies wins. */
export class HostSettings {
  readonly #subject: Subject;
  readonly #options: ConnectOptions;
  readonly #applied = new Set<Directive>();
  #wantsFinalPass = false;
  /** Set for the second reading, in which the name no longer changes. */
  #finalName: string | undefined;

  private constructor(subject: Subject, options: ConnectOptions) {
    this.#subject = subject;
    this.#options = options;
  }

  static async of(
    subject: Subject,
    files: readonly Directive[][],
    options: ConnectOptions,
  ): Promise<HostSettings> {
    const settings = new HostSettings(subject, options);
    for (const file of files) await settings.#apply(file);
    settings.#finalName = await settings.#canonicalize();
    if (settings.#wantsFinalPass) for (const file of files) await settings.#apply(file);
    return settings;
  }

  /** With no keyword, every line that applies. */
  all(...keywords: string[]): Directive[] {
    return [...this.#applied].filter(({ keyword }) => keywords.length === 0 || keywords.includes(keyword));
  }

  /** The line that sets the keyword, if its value matches. */
  find(keyword: string, value = /^/): Directive | undefined {
    const [directive] = this.all(keyword);
    return directive && value.test(this.wordOf(directive).toLowerCase()) ? directive : undefined;
  }

  wordOf(directive: Directive): string {
    const [word = '', ...more] = wordsOf(directive);
    if (more.length > 0) this.warn(directive, `has more after "${word}". Put a value with spaces in quotes`);
    return word;
  }

  word(keyword: string, isValid: (word: string) => boolean = () => true): string | undefined {
    const [directive] = this.all(keyword);
    if (!directive) return undefined;
    const word = this.wordOf(directive);
    if (isValid(word)) return word;
    throw connectError('BAD_SSH_CONFIG', `${directive.where} has "${word}", which is no valid ${keyword}.`);
  }

  choice<Value>(keyword: string, choices: Readonly<Record<string, Value>>): Value | undefined {
    const word = this.word(keyword, (candidate) => Object.hasOwn(choices, candidate.toLowerCase()));
    return word === undefined ? undefined : choices[word.toLowerCase()];
  }

  isOn(keyword: string): boolean | undefined {
    return this.choice(keyword, { yes: true, true: true, no: false, false: false });
  }

  /** Whether a list of algorithms has this one. A list that starts with +, ^ or - changes the defaults. */
  allows(keyword: string, algorithm: string, isDefault = true): boolean {
    const [, sign, list] = /^([+^-]?)(.+)/.exec(this.word(keyword) ?? '') ?? [];
    if (list === undefined) return isDefault;
    const isListed = matchesPatterns(list.split(','), algorithm);
    return sign === '-' ? isDefault && !isListed : isListed || (sign !== '' && isDefault);
  }

  warn({ where }: Directive, problem: string): void {
    warnOnce(this.#options, `${where} ${problem}.`);
  }

  /** With its ~, tokens and variables filled in. */
  expand(directive: Directive, word: string, tokens = this.tokens): string {
    const expanded = expandTokens(directive, word, tokens, (name) => {
      if (process.env[name] === undefined)
        this.warn(directive, `uses the variable ${name}, which is not set`);
      return process.env[name] ?? '';
    });
    return expandHome(expanded, this.#options);
  }

  /** The files of the first line with this keyword. */
  paths(keyword: string): string[] | undefined {
    const [directive] = this.all(keyword);
    const words = directive && wordsOf(directive).filter((word) => word.toLowerCase() !== 'none');
    return words?.map((word) => this.expand(directive as Directive, word));
  }

  /** The ProxyJump or ProxyCommand that counts. */
  get proxy(): Directive | undefined {
    const [directive] = this.#subject.jump === undefined ? this.all('proxyjump', 'proxycommand') : [];
    return directive && /^none\s*(?:#|$)/i.test(directive.text) ? undefined : directive;
  }

  /** As for `ssh -J`, with any tokens still in it. */
  get bastions(): string | undefined {
    const { proxy } = this;
    const list = proxy?.keyword === 'proxyjump' ? this.wordOf(proxy) : this.#subject.jump;
    return list?.toLowerCase() === 'none' ? undefined : list;
  }

  get endpoint(): Connection {
    const { user, host, port } = this.#subject;
    const [naming] = this.all('hostname');
    const expand = (name: string): string => (naming ? expandTokens(naming, name, { h: host }) : name);
    const hostname = expand(this.word('hostname', (name) => isHostName(expand(name))) ?? host);
    const withoutUser = {
      alias: host,
      keyAlias: this.word('hostkeyalias')?.toLowerCase() ?? host,
      hostname: this.#finalName ?? hostname.toLowerCase(),
      port: port ?? Number(this.word('port', isPort) ?? 22),
      jumpHost: (this.bastions ?? '').replace(/^.*(?:[,@]|\/\/)|:\d+$/g, '').replace(/[[\]]/g, ''),
      user: '',
    };
    return { ...withoutUser, user: user ?? this.#configuredUser(withoutUser) };
  }

  get tokens(): Tokens {
    return allTokens(this.endpoint, homeFolder(this.#options));
  }

  #configuredUser(connection: Connection): string {
    const [directive] = this.all('user');
    if (!directive) return localUser();
    const word = this.wordOf(directive);
    const tokens = { ...allTokens(connection, homeFolder(this.#options)), r: undefined, C: undefined };
    // User has had tokens only since OpenSSH 10, and gateways take names such as ann%domain.
    if (!unknownToken(word, tokens) && !/%[a-z]{2}/i.test(word.replaceAll('%%', ''))) {
      return this.expand(directive, word, tokens);
    }
    this.warn(directive, 'has a % that is taken as part of the name. OpenSSH 10 needs %% there');
    return word;
  }

  async #canonicalize(): Promise<string> {
    const { hostname } = this.endpoint;
    const directive = this.find('canonicalizehostname', /^(?:yes|true|always)$/);
    if (!directive) return hostname;
    this.#wantsFinalPass = true;
    if ((this.proxy ?? this.bastions) && !this.find('canonicalizehostname', /always/)) return hostname;
    const name = await canonicalName(hostname, {
      domains: this.all('canonicaldomains')
        .slice(0, 1)
        .flatMap(wordsOf)
        .filter((word) => word !== 'none'),
      maxDots: Number(this.word('canonicalizemaxdots') ?? 1),
      lookup: this.#options.lookup,
    });
    if (name === undefined && this.find('canonicalizefallbacklocal', /^(?:no|false)$/)) {
      this.warn(directive, `finds ${hostname} in none of CanonicalDomains, so that name is used as it is`);
    }
    return name ?? hostname;
  }

  async #apply(file: readonly Directive[]): Promise<void> {
    let active = true;
    for (const directive of file) {
      const { keyword } = directive;
      if (keyword === 'host')
        active = matchesPatterns(wordsOf(directive), this.#finalName ?? this.#subject.host);
      else if (keyword === 'match') active = await this.#matches(directive);
      else if (active && directive.include) {
        const { tokens } = this;
        const paths = wordsOf(directive).map((word) =>
          unknownToken(word, tokens) ? word : this.expand(directive, word, tokens),
        );
        for (const included of await directive.include(paths)) await this.#apply(included);
      } else if (active) this.#applied.add(directive);
    }
  }

  async #matches(directive: Directive): Promise<boolean> {
    const criteria = criteriaOf(directive);
    // "Match final" asks for a second reading, whether or not the rest of its line holds.
    this.#wantsFinalPass ||= criteria.some(({ name, negated }) => name === 'final' && !negated);
    const { endpoint, tokens } = this;
    const facts = {
      connection: endpoint,
      tokens: { ...tokens, k: this.word('hostkeyalias') ?? endpoint.hostname },
      tag: this.word('tag') ?? '',
      isBastion: this.#subject.isBastion,
      isFinalPass: this.#finalName !== undefined,
    };
    for (const criterion of criteria) {
      const result = await holds(directive, criterion, facts);
      if (result === undefined) {
        this.warn(
          directive,
          `has Match ${criterion.name}, which winnode cannot judge, so its block is not used`,
        );
      }
      if (result === undefined || result === criterion.negated) return false;
    }
    return true;
  }
}
