import { availableParallelism } from 'node:os';
import { cacheFolder } from '@winnode/core/cache-folder';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { DiskCache } from './disk-cache.js';
import { hashLocalFile, type LocalFile } from './local-file.js';

const maxMemoryBytes = 16 * 1024 * 1024;
const maxRememberedHashes = 50_000;

export interface TransferCacheOptions {
  /** The default is WINNODE_CACHE_DIR, or `winnode` in the user's cache folder. */
  folder?: string;
  /** For the folder. The default is 1 GiB, and 0 keeps nothing on disk. */
  maxBytes?: number;
}

interface ChunkRequest {
  key: string;
  /** Before compression. */
  size: number;
  mayStore: boolean;
  /** Distrust what is cached. */
  refresh: boolean;
  make: () => Promise<{ bytes: Buffer; compressed: boolean }>;
}

/** Lets many hosts share the hashing and compressing of one set of files. */
export class TransferCache {
  private readonly disk: DiskCache;
  // With `max`, each cache would set aside room for all its entries at once.
  private readonly hashes = new LRUCache<string, Promise<string>>({
    maxSize: maxRememberedHashes,
    sizeCalculation: (): number => 1,
  });
  private readonly underWay = new Map<string, Promise<Buffer>>();
  /** Compressed chunks that are not on disk. */
  private readonly memory = new LRUCache<string, Buffer>({
    maxSize: maxMemoryBytes,
    sizeCalculation: (bytes): number => bytes.length,
  });
  private readonly hashing = pLimit(4);
  private readonly unwanted = new AbortController();
  // Node has four worker threads, and reading files needs one.
  private readonly compressing = pLimit(Math.min(availableParallelism(), 3));
  private readonly made = { bytes: 0, ms: 0 };

  constructor({ folder = cacheFolder(), maxBytes = 1024 ** 3 }: TransferCacheOptions) {
    this.disk = new DiskCache(folder, maxBytes);
  }

  /** @internal */
  hash(file: LocalFile): Promise<string> {
    const key = `${file.version}:${file.path}`;
    let hash = this.hashes.get(key);
    if (!hash) {
      hash = this.hashing(() => hashLocalFile(file, this.unwanted.signal));
      this.hashes.set(key, hash);
      hash.catch(() => this.hashes.delete(key));
    }
    return hash;
  }

  /** Ends the cache's use. A process would otherwise stay until the hashes that nobody awaits are done. */
  stopHashing(): void {
    this.unwanted.abort();
  }

  /**
   * What compressing costs on this machine, as measured so far. It is 0 for a chunk that needs none.
   * @internal
   */
  async compressMsPerByte(key: string): Promise<number> {
    if (this.underWay.has(key) || this.memory.has(key) || (await this.disk.has(key))) return 0;
    return this.made.ms / Math.max(this.made.bytes, 1) / this.compressing.concurrency;
  }

  /** @internal */
  chunk(request: ChunkRequest): Promise<Buffer> {
    const { key, refresh } = request;
    if (refresh) return this.load(request);
    let chunk = this.underWay.get(key);
    if (!chunk) {
      chunk = this.load(request).finally(() => this.underWay.delete(key));
      this.underWay.set(key, chunk);
    }
    return chunk;
  }

  private async load({ key, size, mayStore, refresh, make }: ChunkRequest): Promise<Buffer> {
    const cached = refresh
      ? undefined
      : (this.memory.get(key) ?? (mayStore ? await this.disk.get(key) : undefined));
    if (cached) return cached;
    const { bytes, compressed } = await this.compressing(async () => {
      const startedAt = performance.now();
      const result = await make();
      this.made.bytes += size;
      this.made.ms += performance.now() - startedAt;
      return result;
    });
    // A copy, since zlib's result may be a small view of a large buffer.
    if (compressed && !(mayStore && (await this.disk.put(key, bytes))))
      this.memory.set(key, Buffer.from(bytes));
    return bytes;
  }
}

/** Make one for a run, and pass it as `cache` for every host. */
export function createTransferCache(options: TransferCacheOptions = {}): TransferCache {
  return new TransferCache(options);
}
