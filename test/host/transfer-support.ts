import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { connect } from '@winnode/connect';
import { sha256, type FileSpec, type Host } from '@winnode/core';
import { createTransferCache, type TransferOptions } from '@winnode/transfer';
import { startLab, type Lab, type LabHost } from '../lab/index.js';

export interface TransferLab {
  vm: LabHost;
  host: Host;
  labDir: string;
  /** A local scratch folder. */
  folder: string;
  options: TransferOptions;
}

/** One lab and one login for all the tests of a file or a describe block. */
export function useTransferLab(labOptions: Parameters<typeof startLab>[0] = {}): TransferLab {
  const shared = {} as TransferLab;
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab(labOptions);
    shared.vm = lab.hosts[0]!;
    shared.labDir = lab.dir;
    shared.folder = mkdtempSync(join(tmpdir(), 'winnode-transfer-'));
    shared.options = { cache: createTransferCache({ folder: join(shared.folder, 'cache') }) };
    shared.host = await logIn(shared.vm);
  });
  afterAll(async () => {
    await shared.host?.close();
    await lab?.stop();
    rmSync(shared.folder, { recursive: true, force: true });
  });
  return shared;
}

export function logIn(
  { login }: LabHost,
  options: { target?: string; silenceTimeoutMs?: number } = {},
): Promise<Host> {
  const { target, ...rest } = { ...login, ...options };
  return connect(target, { ...rest, sshConfig: 'none', agent: false });
}

export function inMemory(path: string, content: string | Uint8Array): FileSpec {
  return { path, source: { content } };
}

export function onDisk({ folder }: TransferLab, path: string, content: Uint8Array): FileSpec {
  const local = join(folder, sha256(path));
  writeFileSync(local, content);
  return { path, source: { path: local } };
}

export function textAt(vm: LabHost, path: string): string {
  return readFileSync(vm.localPath(path), 'utf8');
}

export function hashAt(vm: LabHost, path: string): string {
  return sha256(readFileSync(vm.localPath(path)));
}

export function plant(vm: LabHost, path: string, content: string): void {
  mkdirSync(dirname(vm.localPath(path)), { recursive: true });
  writeFileSync(vm.localPath(path), content);
}

/** Every temporary file, staged copy or chunk on the drive. */
export function litter({ drive }: LabHost): string[] {
  return readdirSync(drive, { recursive: true, encoding: 'utf8' }).filter((path) =>
    /\.winnode-|\.winnode\/upload/.test(path),
  );
}

/** What the journal saw during `work`: execs, and the bytes of chunks. */
export async function cost<Result>(
  vm: LabHost,
  work: () => Promise<Result>,
): Promise<{ result: Result; execs: number; bytes: number }> {
  const before = vm.entries().length;
  const result = await work();
  const entries = vm.entries().slice(before) as { event: string; path?: string; bytes?: number }[];
  return {
    result,
    execs: entries.filter(({ event }) => event === 'exec').length,
    bytes: entries.reduce((sum, { path, bytes = 0 }) => sum + (path?.includes('\\upload\\') ? bytes : 0), 0),
  };
}

export async function withFault<Result>(
  vm: LabHost,
  fault: string,
  work: () => Promise<Result>,
): Promise<Result> {
  vm.setFault(fault);
  try {
    return await work();
  } finally {
    vm.setFault(fault, false);
  }
}
