// Files as a System32 program meets them: with its own rights, and under the drive's locks and free space.
import { appendFileSync, readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { OpenMode } from '../ssh/guest.js';
import { share, type Drive } from '../windows/drive.js';
import type { ProcessContext } from '../windows/processes.js';

export function driveOf<T>({ machine, token }: ProcessContext, action: (drive: Drive) => T): T {
  return machine.acls.impersonate(token, () => action(machine.drive));
}

export function readWhole(process: ProcessContext, path: string): Buffer {
  const options = { read: true, write: false, share: share.read | share.write };
  const file = driveOf(process, (drive) => drive.open(path, 'Open', options));
  file.close();
  return readFileSync(file.localPath);
}

export function openForWriting(
  process: ProcessContext,
  path: string,
  mode: OpenMode,
): { write: (bytes: Buffer) => void; close(): void } {
  const options = { read: false, write: true, share: share.read };
  const file = driveOf(process, (drive) => drive.open(path, mode, options));
  return {
    write(bytes) {
      file.claim(bytes.length);
      appendFileSync(file.localPath, bytes);
    },
    close: () => file.close(),
  };
}

export function writeWhole(process: ProcessContext, path: string, bytes: Buffer): void {
  const file = openForWriting(process, path, 'Create');
  try {
    file.write(bytes);
  } finally {
    file.close();
  }
}

/** It leaves an SSH channel open, as that also carries the output. */
export async function readInput({ stdin }: ProcessContext): Promise<Buffer> {
  return stdin ? buffer(stdin.iterator({ destroyOnReturn: false })) : Buffer.alloc(0);
}
