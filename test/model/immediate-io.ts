// Work on Node's thread pool ends in no fixed order, and a virtual clock cannot see zlib at work. What the product
// does for every host is therefore done at once here, on the real files. Import this before the product is loaded.
import { jest } from '@jest/globals';
import { closeSync, fstatSync, openSync, readSync, statSync } from 'node:fs';

const files = jest.requireActual<typeof import('node:fs/promises')>('node:fs/promises');
const zlib = jest.requireActual<typeof import('node:zlib')>('node:zlib');

async function open(path: string) {
  const descriptor = openSync(path, 'r');
  return {
    read: async (buffer: Buffer, offset: number, length: number, position: number) => ({
      bytesRead: readSync(descriptor, buffer, offset, length, position),
    }),
    stat: async (options?: object) => fstatSync(descriptor, options),
    close: async () => closeSync(descriptor),
  };
}

jest.unstable_mockModule('node:fs/promises', () => ({
  ...files,
  open,
  stat: async (path: string, options?: object) => statSync(path, options),
}));

jest.unstable_mockModule('node:zlib', () => ({
  ...zlib,
  gzip: (content: Buffer, options: object, done: (error: null, packed: Buffer) => void) =>
    done(null, zlib.gzipSync(content, options)),
}));
