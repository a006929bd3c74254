import { createHmac, randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { decodeText, readText, type TextSource } from '@winnode/core';
import { matchesPatterns } from '../resolve/patterns.js';
import { keyTypeOf } from './ssh-wire.js';

export interface KnownHost {
  name: string;
  port: number;
  /** Whether a new entry hides the name. */
  hashed: boolean;
  warn: (message: string) => void;
}

export interface KnownKey {
  key: Buffer;
  marker: string | undefined;
  /** The file, unless it was given in memory. */
  path: string | undefined;
  line: number;
}

const what = 'The known_hosts file';
const maxBytes = 32 * 1024 * 1024;

function hashName(name: string, salt: Buffer): string {
  return `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;
}

function namesHost(field: string, name: string): boolean {
  if (field.startsWith('|1|'))
    return field === hashName(name, Buffer.from(field.split('|')[2] ?? '', 'base64'));
  return matchesPatterns(field.toLowerCase().split(','), name);
}

/** Like OpenSSH, it passes over lines that it cannot read. `warn` hears of those that name the host. */
function findKnownKeys(text: string, name: string, path?: string, warn?: KnownHost['warn']): KnownKey[] {
  return text.split('\n').flatMap((line, index) => {
    const fields = line.trim().split(/\s+/);
    const marker = fields[0]?.startsWith('@') ? fields.shift() : undefined;
    const [names = '', type, base64 = ''] = fields;
    if (names.startsWith('#') || !namesHost(names, name)) return [];
    const key = Buffer.from(base64, 'base64');
    const hasMarker = [undefined, '@revoked', '@cert-authority'].includes(marker);
    if (hasMarker && keyTypeOf(key) === type) return [{ key, marker, path, line: index + 1 }];
    const flaw = hasMarker ? 'a key that cannot be read' : 'a marker other than @cert-authority or @revoked';
    warn?.(`${path ?? 'known_hosts'}, line ${index + 1}, has ${flaw}, so it is not used.`);
    return [];
  });
}

/** A line in another encoding than the rest would spoil the whole file. */
function encodeLike(existing: Buffer, text: string): Buffer {
  const zeroAt = existing.subarray(0, 4).indexOf(0);
  if (zeroAt < 0) return Buffer.from(text);
  const littleEndian = Buffer.from(text, 'utf16le');
  return zeroAt % 2 === 1 ? littleEndian : littleEndian.swap16();
}

/** What the known_hosts files say about one host. */
export class KnownHosts {
  /** The host as known_hosts spells it. */
  readonly name: string;
  /** The name that its certificate must have. */
  readonly principal: string;
  readonly keys: KnownKey[] = [];
  /** Keys listed without the port. OpenSSH accepts one that matches, and holds none against the host. */
  readonly portlessKeys: KnownKey[] = [];
  readonly authorities: KnownKey[] = [];
  readonly revoked: KnownKey[] = [];
  readonly #host: KnownHost;
  readonly #writablePath: string | undefined;

  private constructor(host: KnownHost, writable: TextSource | undefined) {
    this.name = host.port === 22 ? host.name : `[${host.name}]:${host.port}`;
    this.principal = host.name;
    this.#host = host;
    this.#writablePath = writable && 'path' in writable ? writable.path : undefined;
  }

  static async read(
    host: KnownHost,
    userFiles: TextSource[],
    systemFiles: TextSource[],
  ): Promise<KnownHosts> {
    const knownHosts = new KnownHosts(host, userFiles[0]);
    for (const source of [...userFiles, ...systemFiles]) {
      const path = 'path' in source ? source.path : undefined;
      if (path !== undefined && !existsSync(path)) continue;
      knownHosts.include(await readText(source, what, maxBytes), path);
    }
    return knownHosts;
  }

  include(text: string, path: string | undefined): void {
    for (const name of new Set([this.name, this.principal])) {
      for (const entry of findKnownKeys(text, name, path, this.#host.warn)) {
        if (entry.marker) (entry.marker === '@revoked' ? this.revoked : this.authorities).push(entry);
        else (name === this.name ? this.keys : this.portlessKeys).push(entry);
      }
    }
  }

  /**
   * Gives the file that it added to, if any. It is synchronous so that hosts in one process take turns, and one
   * append so that other processes lose nothing.
   */
  add(key: Buffer): string | undefined {
    const path = this.#writablePath;
    if (path === undefined) return undefined;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const existing = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
    const text = decodeText(existing, `${what} ${path}`);
    if (findKnownKeys(text, this.name).some((known) => known.key.equals(key))) return undefined;
    const name = this.#host.hashed ? hashName(this.name, randomBytes(20)) : this.name;
    const separator = text === '' || text.endsWith('\n') ? '' : '\n';
    appendFileSync(
      path,
      encodeLike(existing, `${separator}${name} ${keyTypeOf(key)} ${key.toString('base64')}\n`),
    );
    return path;
  }
}
