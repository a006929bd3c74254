// Runs each block of the manual that follows a <!-- run --> comment, in a shell, against the lab.
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { readPages } from '../../scripts/docs/pages.js';
import { findProgram } from '../../scripts/lab-programs.js';
import { startLab } from '../lab/index.js';
import { ensureJoined } from '../support/arrange.js';
import { startWebServer } from '../support/web-server.js';
import { isolatedEnv, nodeOf, start, winnodeBin } from '../support/winnode.js';

const pages = readPages();
const blocks = pages.flatMap((page) => page.blocks.filter(({ runs }) => runs));

let lab, deadEnd, env;

beforeAll(async () => {
  lab = await startLab({ cluster: 'kubeadm' });
  deadEnd = await startWebServer((_, response) => response.writeHead(403).end());
  const home = join(lab.dir, 'reader');
  for (const folder of ['.ssh', 'bin']) mkdirSync(join(home, folder), { recursive: true });
  // Whatever machine a page names, it is the lab's host.
  writeFileSync(
    join(home, '.ssh', 'config'),
    readFileSync(lab.sshConfig, 'utf8').replace(/^Host .*/, 'Host *'),
  );
  symlinkSync(winnodeBin, join(home, 'bin', 'winnode'));
  symlinkSync(findProgram('kubectl'), join(home, 'bin', 'kubectl'));
  for (const name of ['payload', 'payload-1.34']) symlinkSync(lab.payload, join(home, name));
  copyFileSync(lab.kubeconfig, join(home, 'admin.conf'));
  writeFileSync(join(home, 'install-updates.ps1'), "'No updates'\n");
  writeFileSync(
    join(home, 'winnode.yaml'),
    'version: 1\nkubeconfig: admin.conf\npayload: payload\nhosts: [Administrator@vm]\n',
  );
  env = isolatedEnv(
    { dir: home },
    {
      KUBECONFIG: join(home, 'admin.conf'),
      WINNODE_NODE_NAME: 'win-1',
      WINNODE_YES: '1',
      // No example may download anything.
      WINNODE_PAYLOAD: lab.payload,
      HTTPS_PROXY: deadEnd.url,
      HTTP_PROXY: deadEnd.url,
      NO_PROXY: '127.0.0.1',
    },
  );
  env.PATH = `${join(home, 'bin')}:${env.PATH}`;
});
afterAll(() => Promise.all([lab?.stop(), deadEnd?.stop()]));

test('no mark stands apart from its block', () => {
  const marks = pages.flatMap(({ text }) => text.match(/^ *<!-- run -->$/gm) ?? []);
  expect(blocks).toHaveLength(marks.length);
});

async function runInShell(script) {
  const { code, stdout, stderr } = await start('bash', ['-euo', 'pipefail', '-c', script], env).finished;
  return { outcome: code === 0 ? 'ok' : `Exit code ${code}: ${stdout}${stderr}` };
}

test.each(blocks)('$where runs', async ({ code: script }) => {
  const joins = /^winnode bootstrap (?!.*--dry-run)/m.test(script);
  // Any other block is written for a reader whose host has joined.
  if (!joins)
    await ensureJoined(lab, lab.hosts, { join: () => runInShell('winnode bootstrap -c winnode.yaml') });
  expect(await runInShell(script)).toEqual({ outcome: 'ok' });
  if (joins) expect(await nodeOf(lab, 'win-1')).toMatchObject({ ready: true });
});
