import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import { open, stat, type FileHandle } from 'node:fs/promises';
import { coreError, isWinnodeError, throwIfAborted, unreadableError } from '@winnode/core';
import { transferError } from './errors.js';

/** A local file as it was at one moment. Every read checks that it still is. */
export interface LocalFile {
  path: string;
  size: number;
  version: string;
}

function versionOf({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return [ino, size, mtimeNs, ctimeNs].join(':');
}

export async function findLocalFile(path: string): Promise<LocalFile> {
  const stats = await stat(path, { bigint: true }).catch((cause: unknown) => {
    throw unreadableError(`The source ${path}`, cause);
  });
  if (!stats.isFile()) throw coreError('BAD_INPUT', `The source ${path} is not a regular file.`);
  return { path, size: Number(stats.size), version: versionOf(stats) };
}

export function sourceChanged(path: string): Error {
  return transferError('SOURCE_CHANGED', `The source ${path} changed while it was being read.`);
}

async function whileUnchanged(file: LocalFile, read: (handle: FileHandle) => Promise<void>): Promise<void> {
  let handle: FileHandle | undefined;
  try {
    handle = await open(file.path);
    await read(handle);
    if (versionOf(await handle.stat({ bigint: true })) !== file.version) throw sourceChanged(file.path);
  } catch (cause) {
    throw isWinnodeError(cause) ? cause : unreadableError(`The source ${file.path}`, cause);
  } finally {
    await handle?.close();
  }
}

async function fill(file: LocalFile, handle: FileHandle, target: Buffer, offset: number): Promise<void> {
  for (let filled = 0; filled < target.length;) {
    const { bytesRead } = await handle.read(target, filled, target.length - filled, offset + filled);
    if (bytesRead === 0) throw sourceChanged(file.path);
    filled += bytesRead;
  }
}

export function readLocalFile(file: LocalFile, offset: number, target: Buffer): Promise<void> {
  return whileUnchanged(file, (handle) => fill(file, handle, target, offset));
}

export async function hashLocalFile(file: LocalFile, signal?: AbortSignal): Promise<string> {
  const hash = createHash('sha256');
  const buffer = Buffer.allocUnsafe(Math.min(file.size, 1024 * 1024));
  await whileUnchanged(file, async (handle) => {
    for (let offset = 0; offset < file.size; offset += buffer.length) {
      throwIfAborted(signal);
      const block = buffer.subarray(0, Math.min(buffer.length, file.size - offset));
      await fill(file, handle, block, offset);
      hash.update(block);
    }
  });
  return hash.digest('hex');
}
