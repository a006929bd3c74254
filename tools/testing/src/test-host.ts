import { setImmediate } from 'node:timers/promises';
import { coreError } from '@winnode/core';
import type { Machine } from './windows/machine.js';

export interface TestHostOptions {
  /** With false, the first join installs the feature and reboots, for which winnode waits half a second. */
  hasContainers?: boolean;
}

export interface TestService {
  name: string;
  state: 'Running' | 'Stopped';
  commandLine: string;
}

/** A Windows Server 2022 machine in memory. Paths are full Windows paths, in the case that winnode writes them. */
export interface TestHost {
  /** Its target, and its Node's name unless the options give another. */
  readonly name: string;
  readonly address: string;
  /** Set it to false, and connections drop and logins fail with CONNECT_TIMEOUT. The node works on. */
  reachable: boolean;
  /** How often it has been rebooted. */
  readonly reboots: number;
  services(): TestService[];
  /** Stops its dependents too. It settles once the cluster has noticed. */
  stopService(name: string): Promise<void>;
  /** The path of each file. */
  files(): string[];
  /** Undefined if it is missing. */
  readFile(path: string): string | undefined;
  writeFile(path: string, text: string): void;
  removeFile(path: string): void;
}

export function testHost(machine: Machine): TestHost {
  const { name, address, disk, services } = machine;
  let endOutage: (() => void) | undefined;
  return {
    name,
    address,
    get reachable() {
      return endOutage === undefined;
    },
    set reachable(reachable) {
      endOutage?.();
      endOutage = reachable ? undefined : machine.loseSsh();
    },
    get reboots() {
      return machine.boots - 1;
    },
    services: () =>
      [...services].map(([service, { running, commandLine }]) => ({
        name: service,
        state: running ? 'Running' : 'Stopped',
        commandLine,
      })),
    async stopService(service) {
      if (!services.has(service)) {
        const known = [...services.keys()].join(', ');
        throw coreError('BAD_INPUT', `${name} has no service ${service}.`, {
          hint: known ? `It has ${known}.` : 'Join the host first.',
        });
      }
      services.stop(service);
      await setImmediate();
    },
    files: () => [...disk.files.keys()].sort(),
    readFile: (path) => disk.read(path) ?? undefined,
    writeFile: (path, text) => disk.write(path, text),
    removeFile(path) {
      if (!disk.files.has(path))
        throw coreError('BAD_INPUT', `${name} has no file ${path}.`, { hint: 'Take a path from files().' });
      disk.remove(path);
    },
  };
}
