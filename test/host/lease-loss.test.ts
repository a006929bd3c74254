import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, jest, test } from '@jest/globals';
import { connect } from '@winnode/connect';
import { startLab } from '../lab/index.js';

let lab;
let run;
let leaseFile;
beforeAll(async () => {
  lab = await startLab();
  const [machine] = lab.hosts;
  const { target, ...login } = machine.login;
  run = await connect(target, { ...login, sshConfig: 'none' });
  mkdirSync(machine.localPath('C:\\ProgramData\\winnode'), { recursive: true });
  leaseFile = machine.localPath('C:\\ProgramData\\winnode\\lease.json');
});
afterEach(() => {
  jest.restoreAllMocks();
  rmSync(leaseFile, { force: true });
});
afterAll(async () => {
  await run?.close();
  await lab?.stop();
});

const change = { scripts: ['function Set-Thing { @{ done = $true } }'], function: 'Set-Thing', lock: 'test' };

/** The holder then reads its lease before its next change. */
function loseTouch() {
  const now = Date.now;
  jest.spyOn(Date, 'now').mockImplementation(() => now() + 60_000);
}

test('a holder whose file is gone stops, and does not write it again', async () => {
  await run.withLease({}, async () => {
    rmSync(leaseFile);
    loseTouch();
    await expect(run.call(change)).rejects.toMatchObject({ code: 'LEASE_LOST' });
    expect(existsSync(leaseFile)).toBe(false);
  });
});

test("a holder does not write over another run's file that is still being written", async () => {
  await run.withLease({}, async () => {
    const theirs = JSON.stringify({ ...JSON.parse(readFileSync(leaseFile, 'utf8')), id: 'theirs' });
    writeFileSync(leaseFile, '');
    const read = run.files.read.bind(run.files);
    jest
      .spyOn(run.files, 'read')
      .mockImplementationOnce((...args) => read(...args).finally(() => writeFileSync(leaseFile, theirs)));
    loseTouch();
    await expect(run.call(change)).rejects.toMatchObject({ code: 'LEASE_LOST' });
    expect(readFileSync(leaseFile, 'utf8')).toBe(theirs);
  });
});

test('a holder mends a file that stays half-written', async () => {
  await run.withLease({}, async () => {
    writeFileSync(leaseFile, '{"vers');
    loseTouch();
    expect(await run.call(change)).toEqual({ done: true });
  });
});

test('a holder whose last renewal was cut off still removes its file', async () => {
  await run.withLease({}, async () => {
    jest.spyOn(run.files, 'write').mockImplementationOnce(async () => {
      writeFileSync(leaseFile, '');
      throw new Error('cut off');
    });
    loseTouch();
    await expect(run.call(change)).rejects.toThrow('cut off');
  });
  expect(existsSync(leaseFile)).toBe(false);
});

const versionOne = (expires) => ({ version: 1, pidSpace: undefined, expires });

test.each([
  ['a killed run on this machine', {}, false],
  ['a run in another container of the same host name', { pidSpace: 'another' }, true],
  ['version 1 that has yet to expire', versionOne('2999-01-01T00:00:00.000Z'), true],
  ['version 1 that has expired', versionOne('2020-01-01T00:00:00.000Z'), false],
])(
  'with no such process here, the lease of %s is cleared only if that is proof',
  async (_, fields, stays) => {
    const own = await run.withLease({}, async () => JSON.parse(readFileSync(leaseFile, 'utf8')));
    writeFileSync(
      leaseFile,
      JSON.stringify({ ...own, pid: spawnSync(process.execPath, ['-v']).pid, ...fields }),
    );
    await run.clearDeadLease();
    expect(existsSync(leaseFile)).toBe(stays);
  },
);
