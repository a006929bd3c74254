// Rotating login keys on a node that works.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { connect, readPublicKeys, retireLoginKeys } from '@winnode/connect';
import { parse, stringify } from 'yaml';
import { waitFor } from '../lab/cluster/index.js';
import { startLab } from '../lab/index.js';
import { KEY_FILE, SSHD_CONFIG } from '../lab/standins/openssh.js';
import { ensureJoined, tidyUp } from '../support/arrange.js';
import { journalOf, startWinnode, winnodeJson } from '../support/winnode.js';
import { keyFileOf, logIn, makeKey } from './keys.js';

let lab, host, old, fresh, colleague, stockConfig, before;
beforeAll(async () => {
  lab = await startLab({ cluster: 'kubeadm' });
  [host] = lab.hosts;
  [old, fresh, colleague] = ['old', 'fresh', 'colleague'].map((name) => makeKey(lab, name));
  stockConfig = readFileSync(host.localPath(SSHD_CONFIG), 'utf8');
  before = `${colleague.line}\n${old.line} winnode/1\r\n`;
});
beforeEach(async () => {
  await ensureJoined(lab, [host], { join: () => winnodeJson(lab, ['bootstrap', '-c', lab.config]) });
  writeFileSync(host.localPath(SSHD_CONFIG), stockConfig);
  writeFileSync(host.localPath(KEY_FILE), before);
  host.acls.setSddl(KEY_FILE, 'O:BAD:P(A;;FA;;;SY)(A;;FA;;;BA)');
});
afterEach(() => tidyUp(lab));
afterAll(() => lab?.stop());

function configWith(identities, listed) {
  const config = parse(readFileSync(lab.config, 'utf8'));
  config.ssh.identity = identities.map(({ path }) => path);
  config.authorizedKeys = listed?.map(({ pub }) => pub);
  writeFileSync(join(lab.dir, 'keys.yaml'), stringify(config));
  return join(lab.dir, 'keys.yaml');
}
const run = (command, config, ...flags) => winnodeJson(lab, [command, '-c', config, ...flags]);
const rotation = () => configWith([old, fresh], [fresh]);
const rotated = () => `${colleague.line}\n${fresh.line} winnode/1\r\n`;
const actionsOf = ({ hosts }) => hosts[0].plan.changes.map(({ step, action }) => `${step} ${action}`);

test("a rotation is planned, takes no slot, spares another's key, and then costs nothing", async () => {
  const planned = ['authorized-keys add', 'authorized-keys remove'];
  const status = await run('status', rotation());
  expect([status.hosts[0].state, actionsOf(status)]).toEqual(['Drifted', planned]);
  const preview = await run('bootstrap', rotation(), '--dry-run');
  expect([actionsOf(preview), preview.hosts[0].turn, keyFileOf(host)]).toEqual([planned, undefined, before]);

  const { result, sc } = await journalOf(host, () => run('bootstrap', rotation()));
  expect([result.outcome, actionsOf(result), sc]).toEqual(['ok', planned, []]);
  expect(keyFileOf(host)).toBe(rotated());
  expect(await logIn(lab, host, old)).toBe('LOGIN_REFUSED');

  const logins = host.entries('login').length;
  const again = await journalOf(host, () => run('bootstrap', rotation()));
  expect(again.result).toMatchObject({ outcome: 'ok', changed: false, hosts: [{ warnings: [] }] });
  expect([again.execs.length, host.entries('login').length - logins]).toEqual([1, 1]);
});

test('without the setting, the key file is not even read', async () => {
  const release = host.holdFile(KEY_FILE);
  const result = await run('bootstrap', configWith([old])).finally(release);
  expect(result).toMatchObject({ outcome: 'ok', changed: false });
});

test('without the new private key, the old key stays and a warning says why', async () => {
  const config = configWith([old], [fresh]);
  const warnings = [expect.stringContaining('keeps 1 old login key')];
  expect(await run('bootstrap', config)).toMatchObject({ outcome: 'ok', hosts: [{ warnings }] });
  expect(keyFileOf(host)).toBe(`${before}${fresh.line} winnode/1\r\n`);
  expect(await run('bootstrap', config)).toMatchObject({ changed: false, hosts: [{ warnings }] });
});

test('where sshd reads another file, nothing is written and the error says so', async () => {
  writeFileSync(host.localPath('C:\\keys'), old.line);
  host.acls.setSddl('C:\\keys', 'O:BAD:P(A;;FA;;;SY)(A;;FA;;;BA)');
  const other = 'AuthorizedKeysFile C:/keys\n';
  writeFileSync(host.localPath(SSHD_CONFIG), other + stockConfig.replace(/^(?=.)/gm, '#'));
  expect((await run('bootstrap', rotation())).outcome).toMatch(/^KEY_FILE_UNUSABLE.*AuthorizedKeysFile/);
  expect(keyFileOf(host)).toBe(before);

  // The file is named, but for other users.
  writeFileSync(host.localPath(SSHD_CONFIG), other + stockConfig.replace('administrators', 'operators'));
  expect(await run('bootstrap', rotation())).toMatchObject({
    outcome: expect.stringMatching(/^KEY_NOT_PROVEN/),
    hosts: [{ effect: 'changed' }],
  });
  expect(keyFileOf(host)).toContain(old.line);
});

test('a new key that an ordinary login would never get to offer proves nothing', async () => {
  const strangers = [1, 2, 3, 4, 5].map((number) => makeKey(lab, `stranger-${number}`));
  const tooLate = configWith([old, ...strangers, fresh], [fresh]);
  expect((await run('bootstrap', tooLate)).outcome).toMatch(/^KEY_NOT_PROVEN/);
  expect(keyFileOf(host)).toContain(old.line);
  const justInTime = configWith([old, ...strangers.slice(1), fresh], [fresh]);
  expect((await run('bootstrap', justInTime)).outcome).toBe('ok');
  expect((await run('status', justInTime)).hosts[0].state).toBe('Done');
});

test("a caller's own connection that ignores the trial proves nothing", async () => {
  const login = { knownHosts: lab.knownHosts, sshConfig: 'none', agent: false, identity: old.path };
  const wanted = await readPublicKeys([{ path: fresh.pub }]);
  const retiring = retireLoginKeys(host.target, wanted, {}, (target) => connect(target, login));
  await expect(retiring).rejects.toMatchObject({ code: 'KEY_NOT_PROVEN' });
  expect(keyFileOf(host)).toBe(before);
});

test('a line that somebody adds during a change is not lost', async () => {
  const theirs = `${before}# theirs\n`;
  let execs = 0;
  host.intercept(({ kind, phase }) => {
    // One exec inspects the node, and the second reads the file for the change.
    if (kind === 'exec' && phase === 'after' && ++execs === 2)
      writeFileSync(host.localPath(KEY_FILE), theirs);
  });
  expect((await run('bootstrap', rotation())).outcome).toMatch(/^HOST_BUSY/);
  expect(keyFileOf(host)).toBe(theirs);
});

test('an earlier try that makes the same change between the read and the write is no conflict', async () => {
  let execs = 0;
  host.intercept(({ kind, phase }) => {
    if (kind === 'exec' && phase === 'after' && ++execs === 2)
      writeFileSync(host.localPath(KEY_FILE), `${before}${fresh.line} winnode/1\r\n`);
  });
  expect((await run('bootstrap', rotation())).outcome).toBe('ok');
  expect(keyFileOf(host)).toBe(rotated());
});

test.each(['killed', 'dropped'])('a run that is %s during either write ends rotated', async (how) => {
  const { execs } = await journalOf(host, () => run('bootstrap', rotation()));
  // The third exec adds, and the last removes. Each goes on after its connection is cut.
  for (const fatal of [3, execs.length]) {
    writeFileSync(host.localPath(KEY_FILE), before);
    const { child, finished } = startWinnode(lab, ['bootstrap', '-c', rotation()]);
    let seen = 0;
    const cut = () => {
      if (how === 'killed') child.kill('SIGKILL');
      host.dropConnections();
    };
    host.intercept(({ kind, phase }) => {
      if (kind === 'exec' && phase === 'before' && ++seen === fatal) setImmediate(cut);
    });
    const { code, stderr } = await finished;
    expect(code === (how === 'killed' ? -1 : 0) || stderr).toBe(true);
    expect(seen).toBeGreaterThanOrEqual(fatal);
    host.intercept(undefined);
    await waitFor(
      'PowerShell to end',
      () => !host.machine.processes.list().some(({ exe }) => /powershell/i.test(exe)),
    );
    if (how === 'killed') expect((await run('bootstrap', rotation())).outcome).toBe('ok');
    expect(keyFileOf(host)).toBe(rotated());
  }
});

test('a reset leaves the keys, and the next join still knows which it placed', async () => {
  expect((await run('reset', rotation(), '--yes')).outcome).toBe('ok');
  expect(keyFileOf(host)).toBe(before);
  expect(await run('bootstrap', rotation())).toMatchObject({ outcome: 'ok', hosts: [{ action: 'joined' }] });
  expect(keyFileOf(host)).toBe(rotated());
});
