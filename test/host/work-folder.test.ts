// Several runs share the login user's .winnode folder, and one that died may have left a request in it.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { sha256, type Host } from '@winnode/core';
import { logIn, plant, useTransferLab } from './transfer-support.js';

const lab = useTransferLab();
const folder = 'C:\\Users\\Administrator\\.winnode';
const script = 'function Get-Echo($Text) { $Text }';
// A secret call's request always travels as a file.
const echo = (host: Host, Text: string) =>
  host.call({ scripts: [script], function: 'Get-Echo', args: { Text }, secret: true });

async function echoInNewRun(text: string): Promise<unknown> {
  const host = await logIn(lab.vm);
  return echo(host, text).finally(() => host.close());
}

test("runs that overlap do not undo each other's uploads", async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const thrice = async (name: string) => [
    await echoInNewRun(name),
    await echoInNewRun(name),
    await echoInNewRun(name),
  ];
  expect(await Promise.all(names.map(thrice))).toEqual(names.map((name) => [name, name, name]));
  expect(readdirSync(lab.vm.localPath(folder)).filter((name) => name.endsWith('.json'))).toEqual([]);
}, 120_000);

test("a dead run's request is removed", async () => {
  const request = `${folder}\\${sha256('left')}.json`;
  plant(lab.vm, request, 'left');
  await echoInNewRun('next');
  expect(existsSync(lab.vm.localPath(request))).toBe(false);
});

test('only the script that was altered is sent again', async () => {
  await echo(lab.host, 'first');
  const altered = `${folder}\\${sha256(script)}.ps1`;
  writeFileSync(lab.vm.localPath(altered), script.toUpperCase());
  const before = lab.vm.entries('write').length;
  expect(await echo(lab.host, 'second')).toBe('second');
  const written = lab.vm.entries('write').slice(before);
  expect(written.map(({ path }) => path).filter((path) => path.endsWith('.ps1'))).toEqual([altered]);
  expect(readFileSync(lab.vm.localPath(altered), 'utf8')).toBe(script);
});

test('a caller that cancels once it has its answer costs the next call no second list of the folder', async () => {
  await echo(lab.host, 'first');
  const list = jest.spyOn(lab.host.files, 'list');
  const done = new AbortController();
  await lab.host.call({ scripts: [script], function: 'Get-Echo', args: { Text: 'a' }, signal: done.signal });
  done.abort();
  await setImmediate();
  expect(await echo(lab.host, 'second')).toBe('second');
  expect(list).not.toHaveBeenCalled();
  list.mockRestore();
});
