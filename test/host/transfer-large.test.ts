import { randomBytes } from 'node:crypto';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { sha256, type HostCall } from '@winnode/core';
import { transfer } from '@winnode/transfer';
import { cost, hashAt, inMemory, litter, onDisk, plant, useTransferLab } from './transfer-support.js';

const mebibyte = 1024 * 1024;

/** Noise in which every block comes `times` times, so gzip leaves one part in that many. */
function repetitive(bytes: number, times: number): Buffer {
  const content = Buffer.alloc(bytes);
  const run = 1024 * times;
  for (let offset = 0; offset < bytes; offset += run) content.fill(randomBytes(1024), offset, offset + run);
  return content;
}

describe('on a slow link', () => {
  const lab = useTransferLab({ mbit: 10 });

  test('every chunk travels compressed', async () => {
    const content = repetitive(64 * mebibyte, 32);
    const files = [onDisk(lab, 'C:\\slow\\a.exe', content)];
    const { bytes } = await cost(lab.vm, () => transfer(lab.host, { files }, lab.options));
    expect(hashAt(lab.vm, 'C:\\slow\\a.exe')).toBe(sha256(content));
    // One plain chunk would add a twenty-fifth.
    expect(bytes).toBeLessThan(content.length / 16);
  });
});

describe('on a fast link', () => {
  const lab = useTransferLab();
  afterEach(() => {
    jest.restoreAllMocks();
    expect(litter(lab.vm)).toEqual([]);
  });

  test('the host reports its pace, and one that unpacks slowly is sent plain chunks', async () => {
    const reports = [];
    const call = lab.host.call.bind(lab.host);
    jest.spyOn(lab.host, 'call').mockImplementation((given: HostCall) => {
      // Given at once and far slower than any link, so that the choice does not depend on this machine's speed.
      given.onUpdate?.({ bytes: 1, compressedBytes: 1, unpackMs: 3_600_000, storeMs: 0 });
      const slowGzip = `$QuickUnpacking = \${function:Complete-Unpacking}
        function Complete-Unpacking($Unpacking) {
          if ($Unpacking.compressed) { Start-Sleep -Milliseconds 110 }
          & $QuickUnpacking $Unpacking
        }`;
      return call({
        ...given,
        scripts: [...given.scripts, slowGzip],
        onUpdate: (report) => reports.push(report),
      });
    });
    const content = repetitive(64 * mebibyte, 4);
    const files = [onDisk(lab, 'C:\\fast\\a.exe', content)];
    const { bytes, result } = await cost(lab.vm, () => transfer(lab.host, { files }, lab.options));
    expect(hashAt(lab.vm, 'C:\\fast\\a.exe')).toBe(sha256(content));
    // All compressed would be a quarter, and the first 16 MiB always are, to measure the link.
    expect(bytes).toBeGreaterThan(content.length * 0.4);
    expect(bytes).toBeLessThan(content.length * 0.85);
    expect(result.sentBytes).toBe(bytes);
    expect(reports[0].compressedBytes).toBe(reports[0].bytes);
    expect(reports[0].unpackMs).toBeGreaterThan(100);
  });

  test('large files that are not there take one exec, with the plan that an inspection gives', async () => {
    const { vm, host, options } = lab;
    plant(vm, 'C:\\new\\neighbour', 'x');
    const spec = {
      folders: ['C:\\new', 'C:\\new\\bin'].map((path) => ({ path, access: 'inherited' as const })),
      files: [onDisk(lab, 'C:\\new\\bin\\a.exe', Buffer.alloc(16 * mebibyte))],
    };
    const { plan } = await transfer(host, spec, { ...options, dryRun: true });
    const first = await cost(vm, () => transfer(host, spec, options));
    expect([first.execs, first.result.plan]).toEqual([1, plan]);

    const otherCase = { files: [{ ...spec.files[0]!, path: 'C:\\NEW\\bin\\A.exe' }] };
    const second = await cost(vm, () => transfer(host, otherCase, options));
    expect(second).toMatchObject({ execs: 1, bytes: 0, result: { changed: false } });
  });

  test('large files are refused before any byte is sent, if a file stands where their folder should', async () => {
    plant(lab.vm, 'C:\\blocked\\bin', 'x');
    const files = [inMemory('C:\\blocked\\bin\\a.exe', Buffer.alloc(16 * mebibyte))];
    const { bytes } = await cost(lab.vm, () =>
      expect(transfer(lab.host, { files })).rejects.toMatchObject({ code: 'PATH_OCCUPIED' }),
    );
    expect(bytes).toBe(0);
  });
});
