// The /payload folder of a Windows Machine Config Operator image. Newer ones pack each file by itself.
import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, rename, rm, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import {
  coreError,
  formatBytes,
  isWinnodeError,
  messageOf,
  readText,
  sha256,
  sha256OfFile,
  throwIfAborted,
} from '@winnode/core';
import { cacheFolder } from '@winnode/core/cache-folder';
import { payloadError } from './errors.js';
import type { LocalFile } from './local-file.js';
import type { PayloadOptions } from './payload.js';

export const wmcoProgramFolders = ['kube-node', 'containerd', 'cni', 'csi-proxy', 'windows-exporter'];

const maxProgramBytes = 1024 ** 3;

/** The image's `sha256sum` lists each unpacked file under the path where it was built. */
async function publishedChecksums(dir: string): Promise<Map<string, string>> {
  const path = join(dir, 'sha256sum');
  const text = existsSync(path) ? await readText({ path }, 'The checksum list') : '';
  const lines = [...text.matchAll(/^([0-9a-f]{64}) [ *]?(.*\S)/gm)];
  return new Map(lines.map(([, hash, file]) => [posix.basename(file!).toLowerCase(), hash!]));
}

/** The caller names the target, so no path or link inside the archive decides where bytes go. */
export async function extractFile(
  archive: string,
  name: string,
  target: string,
  signal?: AbortSignal,
): Promise<void> {
  const { Parser } = await import('tar');
  let written: Promise<void> | undefined;
  const stop = new AbortController();
  const parser = new Parser({
    strict: true,
    filter: (path) => written === undefined && posix.basename(path).toLowerCase() === name.toLowerCase(),
    onReadEntry: (entry): void => {
      if (entry.type !== 'File') return void entry.resume();
      if (entry.size > maxProgramBytes) {
        return parser.abort(new Error(`it is larger than the limit of ${formatBytes(maxProgramBytes)}`));
      }
      written = pipeline(entry, createWriteStream(target, { flags: 'wx' }), { signal: stop.signal });
      written.catch((cause: Error) => parser.abort(cause));
    },
  });
  const input = createReadStream(archive, { signal });
  try {
    await new Promise((resolve, reject) => {
      parser.on('error', reject).on('end', resolve);
      input.on('error', reject).pipe(parser);
    });
    if (written === undefined) throw new Error('the archive holds no such file');
    await written;
  } finally {
    input.destroy();
    stop.abort();
  }
}

async function unpack(
  archive: string,
  { name, path }: Pick<LocalFile, 'name' | 'path'>,
  checksum: string | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const temporary = `${path}.${randomUUID()}.tmp`;
  try {
    await extractFile(archive, name, temporary, signal);
    if (checksum !== undefined && checksum !== (await sha256OfFile(temporary, signal))) {
      throw payloadError('PAYLOAD_CHANGED', `${name} in ${archive} does not match the image's sha256sum.`, {
        hint: 'Extract the folder from the image again.',
      });
    }
    await rename(temporary, path);
  } catch (cause) {
    throwIfAborted(signal);
    if (isWinnodeError(cause)) throw cause;
    throw payloadError('PAYLOAD_INVALID', `Cannot unpack ${name} from ${archive}: ${messageOf(cause)}.`);
  } finally {
    await rm(temporary, { force: true });
  }
}

/** Unpacks into a cache folder that is named by the sources' sizes and times, so a changed source gets a new one. */
export async function unpackPrograms(
  dir: string,
  plain: LocalFile[],
  packed: LocalFile[],
  { cacheDir = cacheFolder(), signal, logger }: PayloadOptions,
): Promise<{ cache: string; programs: LocalFile[] }> {
  const checksums = await publishedChecksums(dir);
  const cache = join(cacheDir, 'wmco', sha256(JSON.stringify([plain, packed, [...checksums]])).slice(0, 24));
  await mkdir(cache, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
    throw coreError('OUTPUT_UNWRITABLE', `Cannot make the cache folder ${cache}: ${messageOf(cause)}.`, {
      hint: 'Set WINNODE_CACHE_DIR to a folder that you can write.',
    });
  });
  const programs: LocalFile[] = [];
  for (const archive of packed) {
    const name = archive.name.replace(/\.tar\.gz$/i, '');
    const path = join(cache, name);
    if (!existsSync(path)) {
      logger?.debug(`Unpacking ${archive.path} into ${cache}.`);
      await unpack(archive.path, { name, path }, checksums.get(name.toLowerCase()), signal);
    }
    const { size, mtimeMs } = await stat(path);
    programs.push({ name, path, size, modifiedMs: mtimeMs });
  }
  return { cache, programs };
}
