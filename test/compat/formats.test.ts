// The present code opens, whole, each file that the released commit wrote.
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { readConfig } from '@winnode/bootstrap';
import * as core from '@winnode/core';
import { readJoinRecord } from '@winnode/node';
import { openPayload } from '@winnode/payload';
import { parseHostRecord } from '@winnode/render';
import { inspectServices, planServices, readServiceFile } from '@winnode/service';
// Only `winnode transfer --folders` reads this format, and the command needs a host.
import { readFolderList } from '../../tools/transfer/src/folder-list.js';
import {
  configBaseDir,
  configFile,
  fixtureJson,
  fixturePath,
  fixtureText,
  leasePath,
  profiles,
  transportOver,
} from './fixtures.js';

test('a config with every field gives the options that it gave', async () => {
  const options = await readConfig({ path: configFile }, { baseDir: configBaseDir });
  expect(options).toMatchObject(fixtureJson('config-options.json'));
});

test("a host's lease keeps another run out, and names its holder", async () => {
  const lease = Buffer.from(fixtureText('lease.json'));
  const { user, machine, pid, since } = fixtureJson('lease.json');
  const files = new Map([[leasePath, lease]]);
  const host = core.createHost(transportOver(files, core));
  await expect(host.withLease({ leaseWaitMs: 50 }, async () => {})).rejects.toMatchObject({
    code: 'HOST_BUSY',
    message: expect.stringContaining(`${user}@${machine} (process ${pid}, since ${since})`),
  });
  expect(files.get(leasePath)).toBe(lease);
});

describe.each(profiles)('on %s', (profile) => {
  test('the payload lock gives every component and file', async () => {
    const lock = fixtureJson(profile, 'payload.lock.json');
    const dir = mkdtempSync(join(tmpdir(), 'winnode-compat-'));
    try {
      copyFileSync(fixturePath(profile, 'payload.lock.json'), join(dir, 'payload.lock.json'));
      // Opening a payload checks sizes, and leaves contents to the transfer.
      for (const [name, { size }] of Object.entries(lock.files)) {
        mkdirSync(dirname(join(dir, name)), { recursive: true });
        writeFileSync(join(dir, name), Buffer.alloc(size));
      }
      expect(await openPayload(dir)).toMatchObject({
        components: lock.components,
        files: Object.entries(lock.files).map(([name, file]) => ({ name, ...file })),
      });
    } finally {
      rmSync(dir, { recursive: true });
    }
  });

  test('the host record gives every field', () => {
    const text = fixtureText(profile, 'winnode.json');
    expect(parseHostRecord(text)).toMatchObject(JSON.parse(text));
  });

  const serviceFiles = readdirSync(fixturePath(profile)).filter((name) => name.startsWith('services'));
  test.each(serviceFiles)('the rendered %s gives every service', async (name) => {
    const services = await readServiceFile({ path: fixturePath(profile, name) });
    expect(services).toMatchObject(fixtureJson(profile, name).services);
  });

  test('the rendered folders.json gives every folder', async () => {
    const folders = await readFolderList({ path: fixturePath(profile, 'folders.json') });
    expect(folders).toMatchObject(fixtureJson(profile, 'folders.json').folders);
  });

  test("a service's start fingerprint asks for a restart only once its program differs", async () => {
    const { services } = fixtureJson(profile, 'winnode.json');
    const host = { call: async () => fixtureJson(profile, 'installed-services.json') };
    const inspection = await inspectServices(host, services);
    const actions = (fileHashes = {}) =>
      planServices(services, inspection, { fileHashes }).services.map(({ action }) => action);
    expect(actions()).toEqual(services.map(() => 'none'));

    const newPrograms = Object.fromEntries(services.map(({ exe }) => [exe, core.sha256('another build')]));
    expect(actions(newPrograms)).toEqual(services.map(() => 'restart'));
  });
});

test("the join record gives the node's addresses", () => {
  const labels = fixtureJson('openshift', 'node-labels.json');
  expect(readJoinRecord({ labels })).toMatchObject({ version: 1, addresses: ['192.0.2.10'] });
});
