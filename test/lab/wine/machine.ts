// A machine whose shells, files, registry and services are Wine's. The model keeps only what Wine lacks.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { rootStore } from '../standins/certificates.js';
import type { StandIns } from '../standins/types.js';
import { Machine, SYSTEM32, type MachineOptions } from '../windows/machine.js';
import type { BuiltInProgram } from '../windows/processes.js';
import { keys, type Registry } from '../windows/registry.js';
import { answerPowerShell, answerRelay, answerSc } from './callers.js';
import type { Prefix } from './prefix.js';
import { copyTemplate } from './template.js';

export interface WineParts {
  readonly prefix: Prefix;
  readonly template: string;
  readonly relay: Buffer;
}

const relayedPrograms = ['shutdown.exe', 'hostname.exe', 'whoami.exe', 'icacls.exe', 'OpenSSH\\sshd.exe'];
const comingAndGoing = [keys.servicingRebootPending, keys.updateRebootRequired];

/** What the model knows and Wine does not: the machine's identity, its name, and the signs of a pending reboot. */
function registryFacts(registry: Registry): object {
  const modelled = registry
    .walk()
    .filter((key) => key === keys.tcpip || !(key.startsWith(keys.services) || key === keys.environment))
    .filter((key) => !key.startsWith(rootStore))
    .filter((key) => registry.children(key).length === 0 || registry.values(key).length > 0);
  return {
    present: modelled.map((key) => ({ key, values: registry.values(key) })),
    absent: comingAndGoing.filter((key) => !registry.hasKey(key)),
  };
}

function withWine(standIns: Required<StandIns>, prefix: Prefix): Required<StandIns> {
  const real =
    (exe: string): BuiltInProgram =>
    (process) =>
      prefix.run(`"${SYSTEM32}\\${exe}" ${process.line}`, process, process.signal);
  const shells = ['cmd.exe', 'WindowsPowerShell\\v1.0\\powershell.exe'].map((exe) => [exe, real(exe)]);
  return {
    ...standIns,
    programs: { ...standIns.programs, ...Object.fromEntries(shells) },
    handlers: {
      ...standIns.handlers,
      'registry.facts': (_, { machine }) => registryFacts(machine.registry),
      'acl.forget': ({ path }: { path: string }, { machine }) => machine.acls.deleted(path),
      'acl.readKey': ({ path }: { path: string }, { machine }) => machine.acls.sddl(path),
      'acl.writeKey': ({ path, sddl }: { path: string; sddl: string }, { machine }) =>
        machine.acls.setSddl(path, sddl),
    },
  };
}

export class WineMachine extends Machine {
  override readonly hasRealShells = true;
  readonly lacksLinks = true;

  constructor(
    options: MachineOptions,
    private readonly wine: WineParts,
  ) {
    const { prefix, relay } = wine;
    super({
      ...options,
      standIns: withWine(options.standIns, prefix),
      loadProgram: (bytes) =>
        options.loadProgram(bytes.subarray(bytes.subarray(0, relay.length).equals(relay) ? relay.length : 0)),
    });
  }

  override async boot(): Promise<void> {
    const { prefix } = this.wine;
    const first = this.bootId === 0;
    if (first) await this.#install();
    const answers = { powershell: answerPowerShell, program: answerRelay, sc: answerSc };
    const started = prefix.start(
      new Map(
        Object.entries(answers).map(([name, answer]) => [name, (socket: Socket) => answer(this, socket)]),
      ),
    );
    // After a reboot, a Wine that failed to start shows in the commands that wait for it.
    await Promise.all([super.boot(), first ? started : started.catch(() => undefined)]);
  }

  override halt(): void {
    super.halt();
    void this.wine.prefix.stop();
  }

  async #install(): Promise<void> {
    const { prefix, template, relay } = this.wine;
    mkdirSync(prefix.folder, { recursive: true });
    await prefix.stop();
    copyTemplate(template, prefix.folder, this.drive.root);
    for (const name of relayedPrograms) {
      const exe = this.localPath(`${SYSTEM32}\\${name}`);
      mkdirSync(dirname(exe), { recursive: true });
      rmSync(exe, { force: true });
      writeFileSync(exe, relay);
    }
  }
}
