import { existsSync, readdirSync } from 'node:fs';
import { afterEach, describe, expect, test } from '@jest/globals';
import type { FolderSpec } from '@winnode/core';
import { applyTransfer, transfer } from '@winnode/transfer';
import { right, tokens } from '../lab/windows/acls.js';
import { cost, inMemory, litter, plant, textAt, useTransferLab } from './transfer-support.js';

const user = 'S-1-5-21-1-2-3-1001';
const planted = `O:${user}D:P(A;OICI;FA;;;${user})`;
const closed = { read: false, write: false };
const readOnly = { read: true, write: false };

describe('restricted folders on a German host', () => {
  const lab = useTransferLab({ faults: ['german', 'premade-install-folder'] });
  afterEach(() => expect(litter(lab.vm)).toEqual([]));
  const access = (path: string) => lab.vm.acls.ordinaryUserAccess(path);

  test('a folder that a user made first is taken over, with all that it holds', async () => {
    const { vm, host } = lab;
    const names = ['same.conf', 'other.conf', 'sub\\evil.dll'];
    for (const name of names) plant(vm, `C:\\k\\${name}`, 'planted');
    for (const name of [...names, 'sub']) vm.acls.setSddl(`C:\\k\\${name}`, planted);
    vm.acls.setSddl('C:\\k\\same.conf', `${planted}(A;;FR;;;BA)`);
    plant(vm, 'C:\\k\\other.conf.winnode-old', 'planted');
    vm.acls.setSddl('C:\\k\\other.conf.winnode-old', planted);
    plant(vm, 'C:\\elsewhere\\file', 'x');
    await vm.run('New-Item -ItemType Junction -Path C:\\k\\link -Value C:\\elsewhere');
    const outside = vm.acls.sddl('C:\\elsewhere\\file');
    expect(access('C:\\k').write).toBe(true);

    const spec = {
      files: [inMemory('C:\\k\\same.conf', 'planted'), inMemory('C:\\k\\other.conf', 'ours')],
      folders: [{ path: 'C:\\k', access: 'private' } as const],
    };
    const { plan } = await transfer(host, spec);
    expect(plan.files.map(({ state }) => state)).toEqual(['exposed', 'differs']);
    for (const path of ['C:\\k', 'C:\\k\\sub', ...names.map((name) => `C:\\k\\${name}`)]) {
      expect([path, access(path), vm.acls.sddl(path).slice(0, 4)]).toEqual([path, closed, 'O:BA']);
    }
    expect([textAt(vm, 'C:\\k\\other.conf'), litter(vm)]).toEqual(['ours', []]);
    expect(vm.acls.sddl('C:\\elsewhere\\file')).toBe(outside);

    vm.acls.setSddl('C:\\k\\same.conf', 'O:BAD:P(A;;FA;;;BA)(A;;FR;;;BU)');
    expect((await transfer(host, spec)).changed).toBe(true);
    expect(access('C:\\k\\same.conf')).toEqual(closed);
    expect((await transfer(host, spec)).changed).toBe(false);
  });

  test('nested folders are stable, and a repair leaves volumes alone', async () => {
    const { vm, host } = lab;
    const folders: FolderSpec[] = [
      { path: 'C:\\var\\lib\\kubelet\\pki', access: 'private' },
      { path: 'C:\\var', access: 'protected' },
      { path: 'C:\\var\\log', access: 'inherited' },
      { path: 'C:\\var\\lib\\kubelet\\pods', access: 'volumes' },
    ];
    const spec = {
      folders,
      files: [
        inMemory('C:\\var\\lib\\kubelet\\config', 'c'),
        inMemory('C:\\var\\lib\\kubelet\\pki\\key', 'k'),
      ],
    };
    await transfer(host, spec);
    expect(await cost(vm, () => transfer(host, spec))).toMatchObject({
      execs: 1,
      result: { changed: false },
    });
    expect(
      ['log', 'lib\\kubelet\\config', 'lib\\kubelet\\pki\\key'].map((path) => access(`C:\\var\\${path}`)),
    ).toEqual([readOnly, readOnly, closed]);

    const volumes = ['C:\\var\\lib\\kubelet\\pods\\p\\data', 'C:\\var\\lib\\kubelet\\plugins\\data'];
    for (const path of volumes) {
      plant(vm, path, 'x');
      vm.acls.setSddl(path, planted);
    }
    const before = volumes.map((path) => vm.acls.sddl(path));
    for (const path of ['C:\\var', 'C:\\var\\lib\\kubelet\\pods'])
      vm.acls.setSddl(path, 'O:BAD:P(A;OICI;FA;;;BA)(A;OICI;FA;;;BU)');
    await transfer(host, spec);
    expect(access('C:\\var')).toEqual(readOnly);
    expect(vm.acls.sddl('C:\\var\\lib\\kubelet\\pods')).toContain('S-1-5-93-2-2');
    expect(volumes.map((path) => vm.acls.sddl(path))).toEqual(before);
  });

  test('any account of a container can write in a volume, and nobody can plant a pod', async () => {
    const { vm, host } = lab;
    await transfer(host, { folders: [{ path: 'C:\\pods', access: 'volumes' }] });
    const { drive } = vm.machine;
    const volume = 'C:\\pods\\uid\\volumes\\kubernetes.io~empty-dir\\cache';
    vm.acls.impersonate(tokens.system, () => {
      drive.createFolders(volume);
      drive.open(`${volume}\\token`, 'CreateNew', { read: false, write: true, share: 0 }).close();
    });
    // An IIS application pool's own account, with the groups that every account has.
    const pool = ['S-1-5-82-1-2-3-4-5', ...tokens.ordinary.slice(2)];
    vm.acls.impersonate(pool, () => {
      drive.createFolder(`${volume}\\logs`);
      for (const mode of ['CreateNew', 'Open'] as const)
        drive.open(`${volume}\\data`, mode, { read: true, write: true, share: 0 }).close();
      drive.deleteFile(`${volume}\\data`);
    });
    expect(vm.acls.allows(`${volume}\\token`, right.write, pool)).toBe(false);
    expect(access('C:\\pods')).toEqual(readOnly);
  });

  test("taking over a store leaves its layers' ACLs alone, and refuses what a user planted", async () => {
    const { vm, host } = lab;
    const spec = { folders: [{ path: 'C:\\store', access: 'store' } as const] };
    const layerFile = 'C:\\store\\root\\layer\\app.exe';
    plant(vm, layerFile, 'x');
    vm.acls.setSddl(layerFile, planted);
    const before = vm.acls.sddl(layerFile);
    vm.acls.setSddl('C:\\store\\root', planted);
    await expect(transfer(host, spec)).rejects.toMatchObject({ code: 'UNSAFE_FOLDER' });

    vm.acls.setSddl('C:\\store\\root', 'O:SYD:P(A;OICI;FA;;;BA)(A;OICI;FA;;;SY)');
    await transfer(host, spec);
    expect([access('C:\\store'), vm.acls.sddl(layerFile)]).toEqual([closed, before]);
  });

  test('a file that changes between the inspection and the takeover is noticed', async () => {
    const { vm, host } = lab;
    plant(vm, 'C:\\race\\tool.exe', 'right');
    const spec = {
      files: [inMemory('C:\\race\\tool.exe', 'right')],
      folders: [{ path: 'C:\\race', access: 'protected' } as const],
    };
    const { plan } = await transfer(host, spec, { dryRun: true });
    plant(vm, 'C:\\race\\tool.exe', 'wrong');
    expect((await applyTransfer(host, spec, plan)).written).toEqual(['C:\\race\\tool.exe']);
    expect(textAt(vm, 'C:\\race\\tool.exe')).toBe('right');
  });

  test.each([
    ['the folder itself', 'C:\\j1', 'C:\\j1', 'C:\\j1\\secret'],
    ['a folder above', 'C:\\j2', 'C:\\j2\\k', 'C:\\j2\\k\\secret'],
    ['a folder inside', 'C:\\j3\\sub', 'C:\\j3', 'C:\\j3\\sub\\secret'],
  ])('a junction at %s is refused, with a plan or without', async (_, junction, folder, file) => {
    const { vm, host } = lab;
    await vm.run(
      `New-Item -Force -ItemType Directory C:\\lair, C:\\j3; New-Item -ItemType Junction -Path ${junction} -Value C:\\lair`,
    );
    expect(existsSync(vm.localPath(junction))).toBe(true);
    const before = vm.acls.sddl('C:\\lair');
    const spec = { files: [inMemory(file, 's')], folders: [{ path: folder, access: 'private' } as const] };
    const refusal = { code: 'UNSAFE_FOLDER', message: expect.stringContaining(junction) };
    await expect(transfer(host, spec)).rejects.toMatchObject(refusal);
    await expect(applyTransfer(host, spec, undefined)).rejects.toMatchObject(refusal);
    expect([readdirSync(vm.localPath('C:\\lair')), vm.acls.sddl('C:\\lair')]).toEqual([[], before]);
  });
});
