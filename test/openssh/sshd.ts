import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Transport } from '@winnode/core';
import { findProgram } from '../../scripts/lab-programs.js';
import type { ConnectOptions } from '../../tools/connect/src/options.js';
import { openTransport } from '../../tools/connect/src/transport.js';
import { prepareAccount } from './account.js';

export interface Sshd {
  port: number;
  target: string;
  /** Where SFTP starts. */
  files: string;
  /** The path of each private host key, by type. */
  hostKeys: Record<string, string>;
  authorize(...publicKeys: string[]): void;
  /** How often its log matches. */
  logged(pattern: RegExp): number;
}

export async function waitFor(condition: () => unknown): Promise<void> {
  const deadline = Date.now() + 60_000;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`Still false: ${condition.toString()}`);
    await sleep(10);
  }
}

export async function unusedPort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export function sshKeygen(...args: string[]): string {
  return execFileSync(findProgram('ssh-keygen'), args, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
}

export function publicKey(privateKeyPath: string): string {
  return readFileSync(`${privateKeyPath}.pub`, 'utf8').split(' ').slice(0, 2).join(' ').trim();
}

export async function output(transport: Transport, command: string): Promise<string> {
  let text = '';
  await transport.run(command, { onStdout: (chunk) => (text += chunk.toString()) });
  return text.trim();
}

/** Real OpenSSH servers on loopback, and a client that sees nothing of the real home folder or agent. */
export class OpenSshBench {
  readonly folder = mkdtempSync(join(tmpdir(), 'winnode-sshd-'));
  readonly account = prepareAccount(this.folder);
  readonly #processes: ChildProcess[] = [];
  readonly #transports: Transport[] = [];
  #names = 0;
  readonly identity = this.newKey();

  constructor() {
    chmodSync(this.folder, 0o755);
  }

  newPath(): string {
    return join(this.folder, `file-${this.#names++}`);
  }

  newFile(content: string | Uint8Array): string {
    const path = this.newPath();
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  newKey(type = 'ed25519', ...args: string[]): string {
    const path = this.newPath();
    sshKeygen('-q', '-t', type, '-f', path, '-N', '', ...args);
    return path;
  }

  options(overrides: ConnectOptions = {}): ConnectOptions {
    const isolated = {
      homeFolder: this.newPath(),
      sshConfig: 'none',
      agent: false,
      knownHosts: this.newPath(),
    } as const;
    return { ...isolated, identity: this.identity, connectTimeoutMs: 90_000, loginWaitMs: 0, ...overrides };
  }

  async open(target: string, overrides?: ConnectOptions): Promise<Transport> {
    const transport = await openTransport(target, this.options(overrides));
    this.#transports.push(transport);
    return transport;
  }

  /** Resolves if a login works, and rejects with the reason if not. */
  async logIn(target: string, overrides?: ConnectOptions): Promise<string> {
    const transport = await this.open(target, overrides);
    return output(transport, 'echo in').finally(() => transport.close());
  }

  async startAgent(...keys: string[]): Promise<string> {
    const socket = this.newPath();
    const agent = spawn(findProgram('ssh-agent'), ['-D', '-a', socket], {
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    this.#processes.push(agent);
    await once(agent.stdout, 'data');
    execFileSync(findProgram('ssh-add'), keys, { env: { SSH_AUTH_SOCK: socket }, stdio: 'ignore' });
    return socket;
  }

  /** Whether the real ssh gets in with these options, and nothing of the user's own. */
  async sshLogsIn({ port }: Sshd, options: readonly string[]): Promise<boolean> {
    const isolated = [
      'GlobalKnownHostsFile=none',
      'IdentityAgent=none',
      'UpdateHostKeys=no',
      'BatchMode=yes',
    ];
    const args = [...options, ...isolated, `Port=${port}`].flatMap((option) => ['-o', option]);
    const login = ['-F', 'none', '-i', this.identity, `${this.account.user}@127.0.0.1`, 'true'];
    const [code] = await once(spawn(findProgram('ssh'), [...args, ...login], { stdio: 'ignore' }), 'exit');
    return code === 0;
  }

  /** `config` goes first, so it beats the defaults. `certified` is a further host key, with a -cert.pub beside it. */
  async start({
    config = [] as string[],
    keyTypes = ['ed25519'],
    address = '127.0.0.1',
    certified = undefined as string | undefined,
  } = {}): Promise<Sshd> {
    const { user, sshd, sshdOptions, spawnOptions } = this.account;
    const files = this.newPath();
    mkdirSync(files);
    const hostKeys = Object.fromEntries(keyTypes.map((type) => [type, this.newKey(type)]));
    const authorizedKeys = this.newFile(publicKey(this.identity));
    const port = await unusedPort();
    const certifiedFiles = certified ? [certified, `${certified}-cert.pub`] : [];
    const settings = [
      ...config,
      ...(certified ? [`HostKey ${certified}`, `HostCertificate ${certified}-cert.pub`] : []),
      ...sshdOptions,
      ...Object.values(hostKeys).map((path) => `HostKey ${path}`),
      `ListenAddress ${address}`,
      `Port ${port}`,
      `AuthorizedKeysFile ${authorizedKeys}`,
      `Subsystem sftp internal-sftp -d ${files}`,
      `SetEnv HOME=${files}`,
      ...['PidFile none', 'StrictModes no', 'PermitUserRC no', 'LogLevel VERBOSE'],
      ...['PasswordAuthentication no', 'KbdInteractiveAuthentication no', 'PerSourcePenalties no'],
    ];
    const configFile = this.newFile(settings.join('\n'));
    for (const path of [files, authorizedKeys, configFile, ...Object.values(hostKeys), ...certifiedFiles]) {
      chownSync(path, spawnOptions.uid ?? -1, spawnOptions.gid ?? -1);
    }
    const child = spawn(sshd, ['-D', '-e', '-f', configFile], {
      ...spawnOptions,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    await once(child, 'spawn').catch((cause) => {
      throw new Error(`sshd did not start as ${user}, who must be able to run ${sshd}.`, { cause });
    });
    this.#processes.push(child);
    let log = '';
    child.stderr.on('data', (chunk) => (log += chunk));
    await waitFor(() => log.includes('Server listening') || child.exitCode !== null);
    if (child.exitCode !== null) throw new Error(`sshd did not start: ${log}`);
    return {
      port,
      target: `${user}@${address.includes(':') ? `[${address}]` : address}:${port}`,
      files,
      hostKeys,
      authorize: (...publicKeys) => writeFileSync(authorizedKeys, publicKeys.join('\n')),
      logged: (pattern) => log.match(new RegExp(pattern, 'g'))?.length ?? 0,
    };
  }

  async stop(): Promise<void> {
    await Promise.all(this.#transports.map((transport) => transport.close()));
    const running = this.#processes.filter((child) => child.exitCode === null);
    await Promise.all(running.map((child) => child.kill() && once(child, 'exit')));
    rmSync(this.folder, { recursive: true, force: true });
  }
}
