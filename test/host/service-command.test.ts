import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { writeFileSync } from 'node:fs';
import { startLab } from '../lab/index.js';
import { makeExe } from '../lab/programs/index.js';
import { runBin } from '../support/tool-bin.js';

const exe = 'C:\\agent.exe';
let lab, vm, login;

const service = (verb, args, input) => runBin('service', [verb, vm.target, ...login, ...args], { input });

beforeAll(async () => {
  lab = await startLab({});
  [vm] = lab.hosts;
  login = ['-i', lab.identity, '--known-hosts', lab.knownHosts, '-F', 'none'];
  writeFileSync(vm.localPath(exe), makeExe('plain-service', 'v1'));
});
afterAll(() => lab?.stop());

test('ensure and apply describe the same service, and neither they nor status print a secret', async () => {
  const flags =
    '--env A=b=c --env-from - --start demand --restart-after 5s,1m --allow-port 80 --stable-for 0 -v';
  const args = ['--windows-service', '-v', '010'];
  const ensured = await service(
    'ensure',
    ['agent', '--exe', exe, ...flags.split(' '), '--', ...args],
    'DB_PASSWORD=hunter2\r\n',
  );
  expect(ensured).toMatchObject({ code: 0, stdout: 'Created agent.\n' });

  const env = { A: 'b=c', DB_PASSWORD: 'hunter2' };
  const services = [
    { name: 'agent', exe, args, env, start: 'demand', restartAfterMs: [5000, 60_000], allowPorts: [80] },
  ];
  const applied = await service('apply', ['-', '--json'], JSON.stringify({ version: 1, services }));
  expect(JSON.parse(applied.stdout)).toMatchObject({ ok: true, changed: false });

  const status = await service('status', ['agent', '--json']);
  expect(JSON.parse(status.stdout)).toMatchObject({
    state: 'Running',
    managed: true,
    environmentNames: ['DB_PASSWORD', 'A'],
  });
  expect(JSON.stringify([ensured, applied, status])).not.toContain('hunter2');
  expect(await service('remove', ['agent'])).toMatchObject({ code: 0, stdout: 'Removed agent.\n' });
});

test('bad input is exit 2 before any login', async () => {
  const logins = vm.entries('login').length;
  expect(await service('ensure', ['agent', '--exe', exe, '--restart-after', '10'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--restart-after: "10" is not a duration'),
  });
  expect(vm.entries('login')).toHaveLength(logins);
});
