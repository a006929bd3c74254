import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '@winnode/core';

export interface TestPayload {
  /** The default is the cluster's version. */
  kubernetes?: string;
  containerd?: string;
  /** Its kubelet starts but never turns Ready, so an upgrade to it is rolled back. */
  neverReady?: boolean;
}

/** What an .exe of such a payload holds. */
export interface Program {
  version: string;
  neverReady?: boolean;
}

/** Each program is a line of JSON, so that a whole node travels inside one call. */
export function writePayload(folder: string, payload: TestPayload & { kubernetes: string }): void {
  const { kubernetes, containerd = '1.7.34', neverReady } = payload;
  const programs: Record<string, Program> = {
    'kubelet.exe': { version: kubernetes, neverReady },
    'kube-log-runner.exe': { version: kubernetes },
    'containerd.exe': { version: containerd },
    'containerd-shim-runhcs-v1.exe': { version: containerd },
  };
  mkdirSync(folder, { recursive: true });
  const files = Object.entries(programs).map(([name, program]) => {
    const text = JSON.stringify({ name, ...program });
    writeFileSync(join(folder, name), text);
    return [name, { sha256: sha256(text), size: text.length }] as const;
  });
  const lock = { version: 1, components: { kubernetes, containerd }, files: Object.fromEntries(files) };
  writeFileSync(join(folder, 'payload.lock.json'), JSON.stringify(lock));
}

/** Undefined for a file that is missing or damaged. */
export function readProgram(text: string | null): Program | undefined {
  try {
    const program = JSON.parse(text ?? '') as Program;
    return typeof program.version === 'string' ? program : undefined;
  } catch {
    return undefined;
  }
}
