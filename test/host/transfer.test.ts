import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import { sha256, windowsNameProblem, windowsPathKey, type FileSpec, type ProgressEvent } from '@winnode/core';
import type { CommandContext } from '@winnode/core/cli';
import {
  applyTransfer,
  commitFiles,
  describeFiles,
  discardPrevious,
  inspectFiles,
  planTransfer,
  removeFiles,
  restoreFiles,
  stageFiles,
  transfer,
} from '@winnode/transfer';
import { tool } from '@winnode/transfer/command';
import fc from 'fast-check';
import { cost, hashAt, inMemory, litter, onDisk, plant, textAt, useTransferLab } from './transfer-support.js';

describe('transfer', () => {
  const lab = useTransferLab();
  afterEach(() => expect(litter(lab.vm)).toEqual([]));
  const planFor = async (files: FileSpec[]) =>
    planTransfer({ files: await describeFiles(files) }, await inspectFiles(lab.host, { files }));

  test('takes two execs, then one with no bytes, then sends only what differs', async () => {
    const { vm, host, options } = lab;
    const [text, noise] = [Buffer.from(randomBytes(500).toString('hex').repeat(3000)), randomBytes(700_000)];
    const small = Array.from({ length: 40 }, (_, index) =>
      inMemory(`C:\\a\\conf\\${index}.txt`, 'x'.repeat(index)),
    );
    const files = [onDisk(lab, 'C:\\a\\text.exe', text), onDisk(lab, 'C:\\a\\noise.bin', noise), ...small];
    const events: ProgressEvent[] = [];

    const first = await cost(vm, () =>
      transfer(host, { files }, { ...options, onProgress: (event) => events.push(event) }),
    );
    expect(first).toMatchObject({ execs: 2, result: { changed: true, sentBytes: first.bytes } });
    expect(first.bytes).toBeLessThan(noise.length + text.length / 20);
    expect([hashAt(vm, 'C:\\a\\text.exe'), hashAt(vm, 'C:\\a\\noise.bin')]).toEqual([
      sha256(text),
      sha256(noise),
    ]);
    expect(small.map(({ path }) => textAt(vm, path).length)).toEqual(small.map((_, index) => index));
    const total = text.length + noise.length + 780;
    expect(events.findLast(({ type }) => type === 'bytes')).toMatchObject({ done: total, total });

    const second = await cost(vm, () => transfer(host, { files }, options));
    expect(second).toMatchObject({ execs: 1, bytes: 0, result: { changed: false } });

    writeFileSync(vm.localPath('C:\\a\\text.exe'), Buffer.from(text).fill(0, 5, 6));
    chmodSync(vm.localPath('C:\\a\\text.exe'), 0o444);
    const third = await cost(vm, () => transfer(host, { files }, options));
    expect(third.execs).toBe(2);
    expect(third.bytes).toBeLessThan(text.length / 20);
    expect(hashAt(vm, 'C:\\a\\text.exe')).toBe(sha256(text));
    expect(litter(vm)).toEqual([]);
  });

  test('the command copies into a private folder and makes the listed ones', async () => {
    const { vm, folder } = lab;
    const [source, folders] = [join(folder, 'kubeconfig'), join(folder, 'folders.json')];
    writeFileSync(source, 'secret');
    writeFileSync(
      folders,
      JSON.stringify({ version: 1, folders: [{ path: 'C:/listed', access: 'protected' }] }),
    );
    const args = {
      ...vm.login,
      identity: [vm.login.identity],
      sshConfig: 'none',
      source: [source],
      to: 'C:\\cli',
      private: true,
      folders,
    };
    const { text } = await tool.commands[0]!.run(args, {
      signal: new AbortController().signal,
    } as CommandContext);
    expect(text).toMatch(
      /^create folder C:\\cli \(private\)\n.*listed.*\n.*kubeconfig.*\nCopied 1 of 1 file,/,
    );
    expect(['C:\\cli\\kubeconfig', 'C:\\listed'].map((path) => vm.acls.ordinaryUserAccess(path))).toEqual([
      { read: false, write: false },
      { read: true, write: false },
    ]);
  });

  test('a dry run plans and writes nothing', async () => {
    const { changed, plan } = await transfer(
      lab.host,
      { files: [inMemory('C:\\dry\\a', 'a')] },
      { dryRun: true },
    );
    expect([changed, plan.files[0]!.state]).toEqual([true, 'missing']);
    expect(existsSync(lab.vm.localPath('C:\\dry'))).toBe(false);
  });

  test('a small secret takes one exec with no plan, and stays off the command line', async () => {
    const { vm, host } = lab;
    const files = [{ ...inMemory('C:\\s\\kubeconfig', 'token: abc\r\n'), secret: true }];
    const first = await cost(vm, () => applyTransfer(host, { files }, undefined));
    expect(first).toMatchObject({ execs: 1, result: { written: ['C:\\s\\kubeconfig'] } });
    const { command } = vm.entries('exec').at(-1) as unknown as { command: string };
    expect(Buffer.from(command.split(' ').at(-1)!, 'base64').toString('utf16le')).toMatch(
      /[0-9a-f]{64}\S*\.json/i,
    );
    expect((await applyTransfer(host, { files }, undefined)).written).toEqual([]);
    const state = await inspectFiles(host, { readText: ['C:\\s\\kubeconfig', 'C:\\s\\none'] });
    expect(state.files).toMatchObject([{ text: 'token: abc\n' }, { kind: 'missing' }]);
  });

  test('two changes at once through one host do not dismiss each other', async () => {
    const specs = ['one', 'two'].map((name) => ({
      files: [inMemory(`C:\\both\\${name}`, randomBytes(100_000))],
    }));
    const { execs } = await cost(lab.vm, () =>
      Promise.all(specs.map((spec) => applyTransfer(lab.host, spec, undefined))),
    );
    expect([execs, readdirSync(lab.vm.localPath('C:\\both'))]).toEqual([2, ['one', 'two']]);
  });

  test('a folder where a file should be is refused, and no other file is swapped', async () => {
    plant(lab.vm, 'C:\\busy\\name\\inner', 'mine');
    const files = [inMemory('C:\\busy\\first', '1'), inMemory('C:\\busy\\name', '2')];
    await expect(transfer(lab.host, { files })).rejects.toMatchObject({ code: 'PATH_OCCUPIED' });
    expect(readdirSync(lab.vm.localPath('C:\\busy'))).toEqual(['name']);
  });

  test('an upgrade stages, commits twice, and still restores the true previous files', async () => {
    const { vm, host } = lab;
    plant(vm, 'C:\\up\\kubelet.exe', 'v1');
    const paths = ['C:\\up\\kubelet.exe', 'C:\\up\\added.exe'];
    const upgradeTo = async (content: Buffer) => {
      const files = paths.map((path) => inMemory(path, content));
      const before = hashAt(vm, paths[0]!);
      const plan = await planFor(files);
      await stageFiles(host, { files }, plan);
      expect(hashAt(vm, paths[0]!)).toBe(before);
      const resumed = await planFor(files);
      expect(await cost(vm, () => stageFiles(host, { files }, resumed))).toMatchObject({
        execs: 1,
        bytes: 0,
      });
      expect((await commitFiles(host, { files }, plan, { keepPrevious: true })).written).toEqual(paths);
      await commitFiles(host, { files }, plan, { keepPrevious: true });
      expect(paths.map((path) => hashAt(vm, path))).toEqual([sha256(content), sha256(content)]);
    };
    await upgradeTo(randomBytes(100_000));
    await upgradeTo(Buffer.from('v3'));

    expect((await restoreFiles(host, paths)).restored.sort()).toEqual(paths.toSorted());
    expect(readdirSync(vm.localPath('C:\\up'))).toEqual(['kubelet.exe']);
    expect(textAt(vm, paths[0]!)).toBe('v1');
  });

  test('a commit swaps nothing if a staged copy was altered, and discarding makes one final', async () => {
    const { vm, host } = lab;
    const files = ['a', 'b'].map((name) => inMemory(`C:\\final\\${name}`, 'new'));
    const paths = files.map(({ path }) => path);
    for (const path of paths) plant(vm, path, 'old');
    const plan = await planFor(files);
    await stageFiles(host, { files }, plan);
    plant(vm, 'C:\\final\\b.winnode-new', 'bad');
    await expect(commitFiles(host, { files }, plan)).rejects.toMatchObject({ code: 'NOT_STAGED' });
    expect(textAt(vm, 'C:\\final\\a')).toBe('old');

    await stageFiles(host, { files }, plan);
    await transfer(host, { files: [inMemory('C:\\final\\neighbour', 'x')] });
    await commitFiles(host, { files }, plan, { keepPrevious: true });
    await discardPrevious(host, paths);
    expect(await restoreFiles(host, paths)).toEqual({ restored: [] });
    expect([textAt(vm, 'C:\\final\\b'), litter(vm)]).toEqual(['new', []]);
  });

  test('removal leaves foreign files and what junctions point to, and reports what it cannot remove', async () => {
    const { vm, host } = lab;
    for (const path of ['ours', 'ours.winnode-old', 'held', 'foreign', 'sub\\ours', 'tree\\deep\\x'])
      plant(vm, `C:\\r\\${path}`, 'x');
    plant(vm, 'C:\\outside\\precious', 'x');
    chmodSync(vm.localPath('C:\\r\\tree\\deep\\x'), 0o444);
    await vm.run(
      `'C:\\r\\tree\\link', 'C:\\r\\way' | ForEach-Object { New-Item -ItemType Junction -Path $_ -Value C:\\outside }`,
    );
    const removal = {
      files: ['C:\\r\\ours', 'C:\\r\\sub\\ours', 'C:\\r\\absent', 'C:\\r\\way\\precious'],
      trees: ['C:\\r\\tree'],
      emptyFolders: ['C:\\r', 'C:\\r\\sub'],
    };
    const foreseen = await removeFiles(host, removal, { dryRun: true });
    expect(existsSync(vm.localPath('C:\\r\\ours'))).toBe(true);

    const release = vm.holdFile('C:\\r\\held');
    const { removed, kept, failed } = await removeFiles(host, {
      ...removal,
      files: [...removal.files, 'C:\\r\\held'],
    });
    release();
    expect({ removed, kept }).toEqual({ removed: foreseen.removed, kept: ['C:\\r'] });
    expect(failed.map(({ path }) => path)).toEqual(['C:\\r\\way\\precious', 'C:\\r\\held']);
    expect(readdirSync(vm.localPath('C:\\r'))).toEqual(['foreign', 'held', 'way']);
    expect(textAt(vm, 'C:\\outside\\precious')).toBe('x');
  });
});

describe.each(['cmd', 'powershell'] as const)('odd names under %s', (shell) => {
  const lab = useTransferLab({ shell });
  const name = fc
    .string({
      unit: fc.constantFrom(..."aZ9 .'`$%&^[];,(){}#@!~=+-‘’“”éßЖ日本😀"),
      minLength: 1,
      maxLength: 12,
    })
    .filter((text) => windowsNameProblem(text) === undefined);
  const paths = fc.uniqueArray(
    fc.tuple(name, name).map(([folder, file]) => `${folder}\\${file}`),
    { minLength: 40, maxLength: 40, selector: windowsPathKey },
  );

  test('arrive, are replaced and are removed unchanged', async () => {
    const { vm, host } = lab;
    await fc.assert(
      fc.asyncProperty(name, paths, async (top, relative) => {
        const folder = `C:\\odd ${top}`;
        const all = relative.map((path) => `${folder}\\${path}`);
        for (const version of ['1', '2']) {
          const files = all.map((path) => inMemory(path, version + path));
          await transfer(host, { files, folders: [{ path: folder, access: 'private' }] });
          expect(all.map((path) => textAt(vm, path))).toEqual(all.map((path) => version + path));
        }
        expect(await removeFiles(host, { files: all, trees: [folder] })).toEqual({
          removed: [...all, folder],
          kept: [],
          failed: [],
        });
      }),
      { seed: shell.length, numRuns: 1, endOnFailure: true },
    );
  });
});
