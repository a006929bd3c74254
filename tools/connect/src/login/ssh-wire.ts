// The SSH encodings of RFC 4251.

export function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

export function sshString(value: string | Buffer): Buffer {
  return Buffer.concat([uint32(Buffer.byteLength(value)), Buffer.from(value)]);
}

/** The string at `offset` and the offset after it. Bytes that are cut short give a string that is too. */
export function readSshString(bytes: Buffer, offset = 0): { value: Buffer; end: number } {
  const end = offset + 4 + (offset + 4 <= bytes.length ? bytes.readUInt32BE(offset) : 0);
  return { value: bytes.subarray(offset + 4, end), end };
}

export function keyTypeOf(key: Buffer): string {
  return readSshString(key).value.toString();
}

/** Reads one field after another, and throws where the bytes are cut short. */
export class WireReader {
  offset = 0;
  readonly #source: Buffer;

  constructor(source: Buffer) {
    this.#source = source;
  }

  get isAtEnd(): boolean {
    return this.offset === this.#source.length;
  }

  bytes(count: number): Buffer {
    if (this.offset + count > this.#source.length) throw new RangeError('A field is cut short.');
    return this.#source.subarray(this.offset, (this.offset += count));
  }

  string(): Buffer {
    return this.bytes(this.bytes(4).readUInt32BE());
  }

  text(): string {
    return this.string().toString();
  }
}
