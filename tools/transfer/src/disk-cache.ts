import { mkdir, readdir, readFile, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { writeFileAtomically } from '@winnode/core';

// A key, or a half-written file of this release or an earlier one.
const entryName = /^[0-9a-f]{64}(?:\.[0-9a-f]{8}\.tmp|\.[0-9a-f-]{36})?$/;

function checksum(key: string, content: Buffer): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(crc32(content, crc32(key)));
  return bytes;
}

/**
 * Compressed chunks, each followed by a checksum of its key and bytes. Any number of runs may share the folder:
 * entries appear by rename, and one that is missing, damaged or cannot be written only costs compressing again.
 */
export class DiskCache {
  private readonly folder: string;
  private readonly maxBytes: number;
  /** How much more may be written before the folder is measured again. */
  private allowance = 0;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(folder: string, maxBytes: number) {
    this.folder = join(folder, 'chunks-v1');
    this.maxBytes = maxBytes;
  }

  has(key: string): Promise<boolean> {
    return stat(join(this.folder, key)).then(
      () => true,
      () => false,
    );
  }

  async get(key: string): Promise<Buffer | undefined> {
    const path = join(this.folder, key);
    const entry = await readFile(path).catch(() => undefined);
    if (!entry) return undefined;
    const content = entry.subarray(0, -4);
    if (!checksum(key, content).equals(entry.subarray(-4))) return undefined;
    await utimes(path, new Date(), new Date()).catch(() => undefined);
    return content;
  }

  /** Resolves with whether it was stored. */
  put(key: string, content: Buffer): Promise<boolean> {
    const stored = this.writing.then(() => this.store(key, content)).catch(() => false);
    this.writing = stored;
    return stored;
  }

  private async store(key: string, content: Buffer): Promise<boolean> {
    const size = content.length + 4;
    if (size > this.maxBytes) return false;
    if (size > this.allowance) await this.makeRoom(Math.max(size, this.maxBytes / 8));
    this.allowance -= size;
    await writeFileAtomically(
      join(this.folder, key),
      Buffer.concat([content, checksum(key, content)]),
      0o600,
    );
    return true;
  }

  /** Drops the entries that have gone unused for longest, and with them what killed runs left half written. */
  private async makeRoom(room: number): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const paths = (await readdir(this.folder))
      .filter((name) => entryName.test(name))
      .map((name) => join(this.folder, name));
    const entries = await Promise.all(
      paths.map(async (path) => {
        const stats = await stat(path).catch(() => undefined);
        return { path, size: stats?.size ?? 0, usedAt: stats?.mtimeMs ?? 0 };
      }),
    );
    let total = room;
    for (const { path, size } of entries.sort((a, b) => b.usedAt - a.usedAt)) {
      total += size;
      if (total > this.maxBytes) await rm(path, { force: true });
    }
    this.allowance = room;
  }
}
