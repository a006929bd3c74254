import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, expect, jest, test } from '@jest/globals';
import type { CommandContext } from '@winnode/core/cli';
import { chooseHosts } from './choose.js';

const folder = mkdtempSync(join(tmpdir(), 'winnode-choose-'));
const config = join(folder, 'winnode.yaml');
writeFileSync(
  config,
  `version: 1
kubeconfig: missing
parallel: 3
ssh: { sshConfig: none, user: shared, jump: bastion, connectTimeout: 1m }
groups: { web: { jump: gate } }
hosts:
  - { target: vm-1, nodeName: one, user: own, group: web }
  - vm-2
`,
);
const warn = jest.fn();
const context = { logger: { warn, debug: jest.fn() }, timeoutMs: 5000 } as unknown as CommandContext;
afterEach(() => void jest.restoreAllMocks());
afterAll(() => rmSync(folder, { recursive: true }));

test("a flag beats a host's setting, which beats the shared one", async () => {
  expect(await chooseHosts(['one'], { config, jump: 'none' }, context)).toMatchObject({
    many: false,
    parallel: 3,
    hosts: [{ target: 'vm-1', login: { user: 'own', jump: 'none', connectTimeoutMs: 60_000 } }],
  });
});

test('a group of one host is reported as many are', async () => {
  expect(await chooseHosts(['web'], { config }, context)).toMatchObject({
    many: true,
    hosts: [{ target: 'vm-1' }],
  });
});

test('a name that is not listed gets the shared settings and a warning', async () => {
  expect((await chooseHosts(['vm-22'], { config }, context)).hosts[0].login.user).toBe('shared');
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('"vm-2"'));
});

test('WINNODE_CONFIG serves --all, and not a TARGET', async () => {
  jest.replaceProperty(process, 'env', { WINNODE_CONFIG: config });
  expect((await chooseHosts([], { all: true }, context)).hosts).toHaveLength(2);
  expect((await chooseHosts(['one'], {}, context)).hosts).toMatchObject([{ target: 'one' }]);
});

test.each([
  [[], {}],
  [['one'], { all: true }],
  [[], { all: true, group: ['web'] }],
  [['one'], { parallel: 0 }],
])('%j with %j is refused', (names, args) =>
  expect(chooseHosts(names, { config, ...args }, context)).rejects.toMatchObject({ code: 'USAGE' }),
);
