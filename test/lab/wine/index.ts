// What `--os wine` changes in a lab.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Machine, MachineOptions } from '../windows/machine.js';
import { WineMachine } from './machine.js';
import { Prefix } from './prefix.js';
import { prefixTemplate } from './template.js';

/** These act on a part of the model that Wine replaces. */
const modelOnlyFaults =
  `antivirus clock-skew constrained-language database-locked disk-full doubled-clixml german
  junction-install-folder lingering-process marked-for-deletion mute-during-shutdown not-administrator service-dies
  signed-scripts-only sshd-manual`.split(/\s+/);

/** Only stand-in programs look at these, and nothing starts them. */
const plugins = /^(containerd-shim-.*|host-local|win-bridge|win-overlay|ecr-credential-provider)\.exe$/;

export function checkWineFault(name: string): void {
  if (modelOnlyFaults.includes(name)) throw new Error(`The fault ${name} does not work with --os wine.`);
}

export class Wine {
  readonly #prefixes = new Map<string, Prefix>();
  readonly #relay: Buffer;

  private constructor(private readonly template: string) {
    this.#relay = readFileSync(join(template, 'drive_c', 'windows', 'lab-relay.exe'));
  }

  static async open(): Promise<Wine> {
    return new Wine(await prefixTemplate());
  }

  readonly newMachine = (options: MachineOptions): Machine => {
    const prefix = this.#prefixes.get(options.drive) ?? new Prefix(join(dirname(options.drive), 'wine'));
    this.#prefixes.set(options.drive, prefix);
    return new WineMachine(options, { prefix, template: this.template, relay: this.#relay });
  };

  /** Makes a stand-in exe one that Wine can start. */
  runnable(exe: Buffer): Buffer {
    return Buffer.concat([this.#relay, exe]);
  }

  makePayloadRunnable(folder: string): void {
    const lockFile = join(folder, 'payload.lock.json');
    const lock = JSON.parse(readFileSync(lockFile, 'utf8'));
    for (const name of Object.keys(lock.files).filter((file) => !plugins.test(file))) {
      const bytes = this.runnable(readFileSync(join(folder, name)));
      writeFileSync(join(folder, name), bytes);
      lock.files[name] = { sha256: createHash('sha256').update(bytes).digest('hex'), size: bytes.length };
    }
    writeFileSync(lockFile, `${JSON.stringify(lock, null, 2)}\n`);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#prefixes.values()].map((prefix) => prefix.stop()));
  }
}
