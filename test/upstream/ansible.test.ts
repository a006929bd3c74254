// winnode must read an inventory as the real ansible-inventory does, whose listing has every range and variable worked out.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { readInventory } from '@winnode/fleet';
import { ensureMicromamba } from '../../scripts/lab-programs.js';

const prefix = fileURLToPath(new URL('../../.lab/ansible', import.meta.url));
const program = join(prefix, 'bin', 'ansible-inventory');
const root = mkdtempSync(join(tmpdir(), 'ansible-'));

beforeAll(async () => {
  if (existsSync(program)) return;
  const channel = ['--override-channels', '-c', 'conda-forge'];
  execFileSync(await ensureMicromamba(), [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    ...channel,
    'ansible-core',
  ]);
}, 600_000);
afterAll(() => rmSync(root, { recursive: true }));

/** The first file is the inventory. */
function write(files) {
  const folder = mkdtempSync(join(root, 'site-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return join(folder, Object.keys(files)[0]);
}

function listByAnsible(path) {
  const env = { HOME: root, LC_ALL: 'C.UTF-8', ANSIBLE_INVENTORY_UNPARSED_FAILED: 'true' };
  return execFileSync(program, ['-i', path, '--list'], { cwd: root, env, stdio: 'pipe', timeout: 120_000 });
}

const read = async (source) => (await readInventory(source)).sort((a, b) => a.target.localeCompare(b.target));

const ranges = `[windows]
a[8:10]
b[08:12:2].test:2222
c[y:B]
d[:1]-[a:b]
192.0.2.[1:2]:22
2001:db8::1
[2001:db8::2]:2222
`;
const quoting = String.raw`[windows] # comment
a ansible_user='CORP\me' ansible_password="p w\"#" # comment
b ansible_user=CORP\me ansible_password=x=y#z
c ansible_user="'quoted twice'" ansible_port='2222' ansible_password=007
  ; comment
d ansible_host=192.0.2.4 ansible_ssh_host=192.0.2.5 ansible_user=None
e
[windows:vars]
ansible_user = "CORP\\other" # comment
ansible_password=a #b
ansible_port=22 # comment
`;
const precedence = `top ansible_shell_type=cmd
[site:children]
windows
[windows:children]
blue
green
[green]
a
b ansible_user=host
c
[blue]
a
d:2200
d:2201
[red]
c
[linux]
l
[first]
d
[all:vars]
ansible_user=all
ansible_port=1
[ungrouped:vars]
ansible_port=2
[site:vars]
ansible_user=site
ansible_password=site
[blue:vars]
ansible_user=blue
ansible_port=3
ansible_group_priority=5
[green:vars]
ansible_user=green
ansible_port=4
[red:vars]
ansible_port=5
`;
const yaml = `all:
  vars: &login { ansible_user: all }
  children:
    linux: { hosts: l }
    windows:
      hosts:
        a[1:2]:2222:
        b: { <<: *login, ansible_host: 192.0.2.1 }
      children:
        new:
new:
  hosts: { c: {}, b: { ansible_port: 23 } }
  vars: { ansible_user: new }
`;
const folders = {
  'group_vars/all': 'ansible_password: all-file',
  'group_vars/windows/1.yml': 'ansible_user: one\nansible_port: 11',
  'group_vars/windows/2/inner.json': '{"ansible_user": "two"}',
  'group_vars/windows/3.txt': 'ansible_user: ignored',
  'group_vars/red.yaml': '',
  'host_vars/c.yml': 'ansible_host: 192.0.2.3',
};

test.each([
  ['ranges and ports', { hosts: ranges }, 18],
  ['quotes and comments', { hosts: quoting }, 5],
  ['the precedence of groups', { 'hosts.ini': precedence }, 5],
  ['group_vars and host_vars', { 'hosts.ini': precedence, ...folders }, 5],
  ['YAML', { 'hosts.yml': yaml }, 4],
])('%s', async (_, files, count) => {
  const path = write(files);
  const hosts = await read({ path });
  expect(hosts).toEqual(await read({ content: listByAnsible(path) }));
  expect(hosts).toHaveLength(count);
});

test.each([
  '[a]\nvm[01:5]',
  '[a]\nvm b',
  '[a:vars]\nb=c',
  '[a:children]\nb',
  '[a:children]\nb\n[b:children]\na\n[a]\nvm',
])('both refuse %j', async (hosts) => {
  const path = write({ 'hosts.ini': hosts });
  expect(() => listByAnsible(path)).toThrow('No inventory was parsed');
  await expect(read({ path })).rejects.toMatchObject({ exitCode: 2 });
});
