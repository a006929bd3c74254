import { compressedShare } from './choice.js';
import type { Chunk } from './chunks.js';

/** Less than this says more about warming up than about speed. */
const minMeasuredBytes = 16 * 1024 * 1024;

/** What a host call has done since its last report. Sizes are of unpacked content. */
export interface HostReport {
  bytes: number;
  compressedBytes: number;
  unpackMs: number;
  storeMs: number;
}

/** Measures the link and the host during one upload, and so decides how each chunk travels. */
export class Pace {
  private readonly chosen = { bytes: 0, compressedBytes: 0 };
  private readonly sent = { bytes: 0, compressedBytes: 0, wireBytes: 0 };
  private readonly host: HostReport = { bytes: 0, compressedBytes: 0, unpackMs: 0, storeMs: 0 };
  /** When the link was carrying chunks. The spans are in order and do not overlap. */
  private readonly spans: { from: number; to: number }[] = [];
  private linkMs = 0;
  /** Turns a share into whole chunks. */
  private credit = 0.5;

  /** `emptyWriteMs` is the part of a write's time that goes to round trips and not to its bytes. */
  constructor(private readonly emptyWriteMs: number) {}

  get knowsHost(): boolean {
    return this.host.bytes > 0;
  }

  noteHost(report: HostReport): void {
    for (const key of ['bytes', 'compressedBytes', 'unpackMs', 'storeMs'] as const)
      this.host[key] += report[key];
  }

  /** Call it as the write ends. */
  noteWrite({ size }: Chunk, compressed: boolean, wireBytes: number, startedAt: number): void {
    this.sent.bytes += size;
    this.sent.compressedBytes += compressed ? size : 0;
    this.sent.wireBytes += wireBytes;
    const to = performance.now();
    let from = Math.min(startedAt + this.emptyWriteMs, to);
    for (let last = this.spans.at(-1); last && last.to >= from; last = this.spans.at(-1)) {
      this.spans.pop();
      this.linkMs -= last.to - last.from;
      from = Math.min(from, last.from);
    }
    this.spans.push({ from, to });
    this.linkMs += to - from;
  }

  /** `bytesLeft` includes the chunk. `compressMsPerByte` is 0 for one that is cached. */
  shouldCompress({ size }: Chunk, bytesLeft: number, compressMsPerByte: number): boolean {
    this.credit += this.sent.bytes < minMeasuredBytes ? 1 : this.share(bytesLeft, compressMsPerByte);
    const compress = this.credit >= 1;
    this.credit -= compress ? 1 : 0;
    this.chosen.bytes += size;
    this.chosen.compressedBytes += compress ? size : 0;
    return compress;
  }

  private share(bytesLeft: number, compressMsPerByte: number): number {
    const { chosen, sent, host } = this;
    const ratio = (sent.wireBytes - sent.bytes + sent.compressedBytes) / sent.compressedBytes;
    const chosenWireBytes = chosen.bytes - chosen.compressedBytes * (1 - ratio);
    const link = this.linkMs / sent.wireBytes;
    const unpack = host.unpackMs / Math.max(host.compressedBytes, 1);
    const store = host.storeMs / Math.max(host.bytes, 1);
    const hostBacklog =
      store * (chosen.bytes - host.bytes) + unpack * (chosen.compressedBytes - host.compressedBytes);
    const costs = {
      link: link * bytesLeft,
      compress: compressMsPerByte * bytesLeft,
      unpack: unpack * bytesLeft,
      store: store * bytesLeft,
      linkBacklog: link * (chosenWireBytes - sent.wireBytes),
      // The host also counts the chunks that an earlier attempt left for it.
      hostBacklog: Math.max(hostBacklog, 0),
    };
    return compressedShare(costs, ratio);
  }
}
