import { promisify } from 'node:util';
import { deflateRawSync, gzip } from 'node:zlib';
import { sha256 } from '@winnode/core';
import type { TransferCache } from './cache.js';
import type { SourceFile } from './describe.js';
import { readLocalFile } from './local-file.js';

const minChunkBytes = 256 * 1024;
const maxChunkBytes = 3 * 1024 * 1024;
const compressionLevel = 5;
const sampleBytes = 4096;
const samples = 6;

export interface Piece {
  file: SourceFile;
  offset: number;
  length: number;
}

/** One file on the wire, gzipped or plain: a part of a large file, or several small files end to end. */
export interface Chunk {
  /** Names the content. */
  key: string;
  /** Names the content and where it goes, since the host deletes a chunk once it has used it. */
  id: string;
  size: number;
  pieces: Piece[];
}

/** Large chunks cost fewer round trips, and small ones lose less when the link is cut. */
export function chunkBytesFor(size: number): number {
  return Math.min(Math.max(Math.ceil(size / 25), minChunkBytes), maxChunkBytes);
}

function toChunk(pieces: Piece[]): Chunk {
  const key = sha256(pieces.map(({ file, offset, length }) => `${file.sha256}:${offset}:${length}`).join());
  const id = sha256(`${key}${pieces[0]?.file.path}`).slice(0, 24);
  return { key, id, size: pieces.reduce((sum, { length }) => sum + length, 0), pieces };
}

export function splitIntoChunks(files: readonly SourceFile[]): Chunk[] {
  const groups: Piece[][] = [];
  let pack: { pieces: Piece[]; size: number } | undefined;
  for (const file of files) {
    if (file.size >= minChunkBytes) {
      const step = chunkBytesFor(file.size);
      for (let offset = 0; offset < file.size; offset += step) {
        groups.push([{ file, offset, length: Math.min(step, file.size - offset) }]);
      }
      continue;
    }
    if (!pack || pack.size >= minChunkBytes) {
      pack = { pieces: [], size: 0 };
      groups.push(pack.pieces);
    }
    pack.pieces.push({ file, offset: 0, length: file.size });
    pack.size += file.size;
  }
  return groups.map(toChunk);
}

function willShrink(content: Buffer): boolean {
  if (content.length <= samples * sampleBytes) return true;
  const stride = Math.floor((content.length - sampleBytes) / (samples - 1));
  const sample = Buffer.concat(
    Array.from({ length: samples }, (_, index) =>
      content.subarray(index * stride, index * stride + sampleBytes),
    ),
  );
  return deflateRawSync(sample, { level: 1 }).length < sample.length * 0.95;
}

export async function readChunk({ size, pieces }: Chunk): Promise<Buffer> {
  const content = Buffer.allocUnsafe(size);
  let start = 0;
  for (const { file, offset, length } of pieces) {
    const target = content.subarray(start, (start += length));
    if (Buffer.isBuffer(file.origin)) file.origin.copy(target, 0, offset, offset + length);
    else await readLocalFile(file.origin, offset, target);
  }
  return content;
}

/** What will not shrink goes at level 0: as it is, but with gzip's checksum, so damage costs one chunk. */
export function packChunk(chunk: Chunk, cache: TransferCache, refresh: boolean): Promise<Buffer> {
  // Small files are cheap to compress, and are where a credential that nobody marked as secret would be.
  const mayStore = chunk.pieces.every(
    ({ file }) => !file.secret && !Buffer.isBuffer(file.origin) && file.size >= minChunkBytes,
  );
  const make = async (): Promise<{ bytes: Buffer; compressed: boolean }> => {
    const content = await readChunk(chunk);
    const compressed = willShrink(content);
    // An output buffer that holds the whole result makes it one trip to the worker thread, with no copy.
    const chunkSize = Math.ceil(content.length * 1.001) + 1024;
    const bytes = await promisify(gzip)(content, { level: compressed ? compressionLevel : 0, chunkSize });
    return { bytes, compressed };
  };
  return cache.chunk({ key: chunk.key, size: chunk.size, mayStore, refresh, make });
}
