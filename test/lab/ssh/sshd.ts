// Win32-OpenSSH's sshd: the listener, its limits and the login.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import ssh2, { type AuthContext, type Connection } from 'ssh2';
import type { Faults } from '../faults.js';
import type { Journal } from '../journal.js';
import { disconnect } from './disconnect.js';
import type { Guest, Interceptor } from './guest.js';
import { LinkedSocket, type Link } from './link.js';
import { serveSessions } from './sessions.js';

const MAX_AUTH_TRIES = 6;
const LOGIN_GRACE_MS = 120_000;
const MAX_STARTUPS = { begin: 10, percent: 30, full: 100 };

export interface SshdOptions {
  readonly user: string;
  readonly hostKey: Buffer;
  readonly link: Link;
  readonly faults: Faults;
  readonly journal: Journal;
  guest(): Guest;
  /** Gets what crossed the link in both directions, as each connection ends. */
  onClosed(bytes: number): void;
}

/** `resetting` is a machine that is down behind a forwarded port, which never looks closed. */
export type Reachability = 'serving' | 'resetting' | 'refusing' | 'silent';

export class Sshd {
  port = 0;
  bytesReceived = 0;
  interceptor: Interceptor | undefined;
  #reachability: Reachability = 'refusing';
  #transition: Promise<void> = Promise.resolve();
  readonly #listener = createServer({ allowHalfOpen: true }, (socket) => this.#accept(socket));
  readonly #sockets = new Set<LinkedSocket>();
  readonly #startups = new Set<LinkedSocket>();

  constructor(private readonly options: SshdOptions) {}

  /** Picks a port below the ephemeral range, so that no client takes it while this host refuses connections. */
  async start(): Promise<void> {
    while (!this.#listener.listening) {
      this.port = randomInt(10_000, 32_000);
      await this.#listen().catch((error: NodeJS.ErrnoException) => {
        if (error.code !== 'EADDRINUSE') throw error;
      });
    }
    this.#reachability = 'resetting';
  }

  setReachability(reachability: Reachability): Promise<void> {
    this.#reachability = reachability;
    return (this.#transition = this.#transition.then(async () => {
      if (this.#reachability === 'refusing') this.#listener.close();
      else if (!this.#listener.listening) await this.#listen();
    }));
  }

  get openConnections(): number {
    return this.#sockets.size;
  }

  dropConnections(): void {
    for (const socket of this.#sockets) socket.reset();
  }

  async #listen(): Promise<void> {
    await once(this.#listener.listen(this.port, '127.0.0.1'), 'listening');
  }

  #accept(tcp: Socket): void {
    const { faults, link, hostKey } = this.options;
    const isFiltered = this.#reachability === 'serving' && !this.options.guest().admitsSsh();
    const socket = new LinkedSocket(tcp, link, {
      silent: () => isFiltered || faults.has('silent-link') || this.#reachability === 'silent',
      resetOnClose: () => faults.has('reset-on-close'),
      received: (bytes) => (this.bytesReceived += bytes),
    });
    this.#sockets.add(socket);
    tcp.on('close', () => this.options.onClosed(tcp.bytesRead + tcp.bytesWritten));
    socket.on('close', () => this.#sockets.delete(socket));
    if (this.#reachability === 'resetting' || this.#reachability === 'refusing') return socket.reset();
    if (faults.has('closed-handshake')) return void socket.resume().end();
    if (this.#tooManyStartups()) return void socket.resume().end('Exceeded MaxStartups\r\n');

    const grace = setTimeout(() => socket.destroy(), LOGIN_GRACE_MS);
    const startupOver = (): void => {
      clearTimeout(grace);
      this.#startups.delete(socket);
    };
    this.#startups.add(socket);
    socket.on('close', startupOver);

    const old = faults.has('old-openssh');
    const config = {
      hostKeys: [hostKey],
      ident: `OpenSSH_for_Windows_${old ? '7.7' : '9.5'}`,
      algorithms: { compress: old ? ['none' as const] : ['none' as const, 'zlib@openssh.com' as const] },
      // ClientAliveInterval is 0, which ssh2 would read as its default.
      keepaliveInterval: 2 ** 31 - 1,
    };
    new ssh2.Server(config, (client) => {
      client.on('error', () => socket.end());
      this.#authenticate(client);
      client.on('ready', () => {
        startupOver();
        this.options.journal.record('login');
        serveSessions(client, {
          ...this.options,
          guest: this.options.guest(),
          socket,
          uploaded: 0,
          intercept: async (operation) => this.interceptor?.(operation),
        });
      });
    }).injectSocket(socket as unknown as Socket);
  }

  #tooManyStartups(): boolean {
    const { begin, percent, full } = MAX_STARTUPS;
    const excess = this.#startups.size - begin;
    return excess >= 0 && randomInt(100) < percent + ((100 - percent) * excess) / (full - begin);
  }

  #authenticate(client: Connection): void {
    const { faults } = this.options;
    let keyInstalled: boolean | undefined;
    let [attempts, failures] = [0, 0];
    client.on('authentication', (context) => {
      keyInstalled ??= !faults.has('utf16-authorized-keys') && !faults.strikes('late-key', 3);
      const isFree = ++attempts === 1 && context.method === 'none';
      if (keyInstalled && this.#isAuthorized(context)) context.accept();
      else if (!isFree && ++failures >= MAX_AUTH_TRIES)
        disconnect(client, 'Too many authentication failures');
      else context.reject(['publickey', 'password']);
    });
  }

  #isAuthorized(context: AuthContext): boolean {
    // The host is in no domain, so only its own name may stand before a user's.
    const machine = new RegExp(String.raw`^${this.options.guest().computerName}[\\/]`, 'i');
    const account = context.username.replace(machine, '').toLowerCase();
    if (context.method !== 'publickey' || account !== this.options.user.toLowerCase()) return false;
    const { key, blob, signature, hashAlgo } = context;
    const line = `${key.algo} ${key.data.toString('base64')}`;
    // Options before a key are not modelled, so such a line lets nobody in.
    const isListed = (each: string): boolean => each.trim().split(/\s+/, 2).join(' ') === line;
    const parsed = ssh2.utils.parseKey(line);
    if (parsed instanceof Error || !this.options.guest().authorizedLines().some(isListed)) return false;
    return !blob || !signature || parsed.verify(blob, signature, hashAlgo) === true;
  }
}
