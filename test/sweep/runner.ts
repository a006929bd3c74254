// Runs one command against one host: as a process where it is to be killed, or else through the library.
import { join } from 'node:path';
import type * as Library from '@winnode/bootstrap';
import type { Lab, LabHost } from '../lab/index.js';
import { isolatedEnv, start } from '../support/winnode.js';

export type Command = 'bootstrap' | 'upgrade' | 'reset';

export interface Product {
  bin: string;
  library: Pick<typeof Library, Command>;
}

export interface Invocation {
  command: Command;
  host: LabHost;
  kubeconfig: string;
  payload: string;
  log(line: string): void;
}

const timeoutMs = 5 * 60_000;

export class Runner {
  constructor(
    private readonly lab: Lab,
    private readonly product: Product,
  ) {}

  /** Throws unless the command succeeds. */
  async finish({ command, host, kubeconfig, payload, log }: Invocation): Promise<void> {
    const { identity, knownHosts, dir } = this.lab;
    const { hosts } = await this.product.library[command]({
      hosts: [host.target],
      ssh: { identity, knownHosts, homeFolder: dir, sshConfig: 'none', agent: false },
      kubeconfig: { path: kubeconfig },
      payload,
      cacheDir: join(dir, 'cache'),
      timeoutMs,
      // The hosts share a cluster, and each has a run of its own.
      maxUnavailable: this.lab.hosts.length,
      env: {},
      logger: { debug: log, info: log, warn: log },
    });
    const error = hosts[0]?.error;
    if (error) throw new Error(`${command} failed at "${error.step}" with ${error.code}: ${error.message}`);
  }

  spawn({ command, host, kubeconfig, payload }: Invocation): ReturnType<typeof start> {
    const { lab, product } = this;
    const flags = ['-c', lab.config, '--kubeconfig', kubeconfig, '--timeout', `${timeoutMs / 1000}s`, '-v'];
    const own = command === 'reset' ? ['--yes'] : ['--payload', payload];
    const limit = ['--max-unavailable', String(lab.hosts.length)];
    return start(
      process.execPath,
      [product.bin, command, host.target, ...flags, ...limit, ...own],
      isolatedEnv(lab),
    );
  }
}
