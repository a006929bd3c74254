import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { readInventory } from './inventory.js';

const dir = mkdtempSync(join(tmpdir(), 'inventory-'));
afterAll(() => rmSync(dir, { recursive: true }));

async function read(source) {
  const said = { warn: [], info: [] };
  const logger = { debug() {}, info: (text) => said.info.push(text), warn: (text) => said.warn.push(text) };
  const hosts = await readInventory(typeof source === 'string' ? { content: source } : source, { logger });
  return {
    hosts,
    targets: hosts.map(({ target }) => target),
    warnings: said.warn.join('\n'),
    notes: said.info.join('\n'),
  };
}

describe("Ansible's inventories", () => {
  const ini = `; the fleet
[windows]
vm1 ansible_host=192.0.2.1  # the first
vm[09:10].test:2222

[workers:children]
windows

[workers:vars]
ansible_user=Administrator
`;
  const yaml = `workers:
  vars: { ansible_user: Administrator }
  children:
    windows:
      hosts:
        vm1: { ansible_host: 192.0.2.1 }
        vm[09:10].test:2222:
`;
  const groups = ['workers', 'windows'];

  test.each([
    ['INI', ini],
    ['INI as Notepad saves it', Buffer.from(`\ufeff${ini.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['YAML', yaml],
  ])('%s gives each host with its login, and its groups from the parent down', async (_, content) => {
    expect(await read({ content })).toMatchObject({
      hosts: [
        { target: 'Administrator@192.0.2.1', alias: 'vm1', groups },
        { target: 'Administrator@vm09.test:2222', groups },
        { target: 'Administrator@vm10.test:2222', groups },
      ],
      warnings: '',
    });
  });

  test.each([
    ['a group', '[linux]\nl1\n[k8s_win]\nw1'],
    ['a parent group', '[linux]\nl1\n[new]\nw1\n[WindowsNodes:children]\nnew'],
    ['its shell', '[darwin]\nl1\nw1 ansible_shell_type=powershell'],
    [
      'WinRM, whose port is not for SSH',
      '[non_windows]\nl1\n[b]\nw1 ansible_connection=winrm ansible_port=5986',
    ],
  ])('of mixed hosts, the one marked by %s is taken and the other is named', async (_, text) => {
    expect(await read(text)).toMatchObject({
      targets: ['w1'],
      warnings: expect.stringMatching(/left out: l1\./),
    });
  });

  test('where no host is marked, all that SSH could reach are taken, with a warning', async () => {
    const { targets, warnings } = await read('localhost ansible_connection=local\n[nodes]\na\nb');
    expect([targets, warnings]).toEqual([
      ['a', 'b'],
      expect.stringMatching(/does not say which.*left out: localhost/s),
    ]);
  });

  test.each([
    [
      'ansible_ssh_private_key_file=~/key ansible_password=hunter2',
      { ssh: { identity: [join(homedir(), 'key')], password: 'hunter2' } },
    ],
    ["ansible_ssh_common_args='-o ProxyJump=me@b:22'", { ssh: { jump: 'me@b:22' } }],
    ["ansible_ssh_extra_args='-J b'", { ssh: { jump: 'b' } }],
    [`ansible_ssh_common_args='-o ProxyCommand="ssh -W %h:%p -q me@b"'`, { ssh: { jump: 'me@b' } }],
    ["ansible_host='{{ inventory_hostname }}.{{domain}}' domain=corp.test", { target: 'vm.corp.test' }],
    ['ansible_host=2001:db8::1 ansible_port=22', { target: '[2001:db8::1]:22' }],
  ])('a host with %s', async (variables, entry) => {
    expect(await read(`[windows]\nvm ${variables}`)).toMatchObject({ hosts: [entry], warnings: '' });
  });

  test('what is not used is named, and no value is shown', async () => {
    const { hosts, warnings, notes } = await read(
      `[windows]\nvm ansible_password='{{ vault_password }}' ansible_ssh_common_args='-o StrictHostKeyChecking=no' sql_password=hunter2 Ansible_Port=1`,
    );
    expect(hosts).toEqual([{ target: 'vm', groups: ['windows'] }]);
    expect(warnings).toMatch(/ansible_password[^]*StrictHostKeyChecking[^]*Ansible_Port/);
    expect([notes, warnings + notes]).toEqual([
      expect.stringContaining('sql_password'),
      expect.not.stringContaining('hunter2'),
    ]);
  });

  test('an encrypted file beside it is named', async () => {
    mkdirSync(join(dir, 'group_vars'));
    writeFileSync(join(dir, 'group_vars', 'windows.yml'), '$ANSIBLE_VAULT;1.1;AES256\n3132\n');
    writeFileSync(join(dir, 'hosts'), '[windows]\nvm');
    expect((await read({ path: join(dir, 'hosts') })).warnings).toMatch(/windows\.yml is encrypted/);
  });
});

describe('terraform output -json', () => {
  const output = (value, sensitive = false) => ({ sensitive, type: 'any', value });

  test('gives the one output that holds the addresses of Windows hosts, and names the rest', async () => {
    const outputs = {
      linux_ips: output(['192.0.2.9']),
      windows_ids: output(['i-0abc']),
      windows_ips: output({ a: '192.0.2.1' }),
      windows_password: output('hunter2.test', true),
    };
    expect(await read(JSON.stringify(outputs, undefined, 2))).toMatchObject({
      hosts: [{ target: '192.0.2.1', alias: 'a', groups: ['windows_ips'] }],
      notes: expect.stringContaining('linux_ips, windows_ids, windows_password'),
    });
  });

  test.each([
    ['"192.0.2.1"', ['192.0.2.1']],
    ['["192.0.2.1","vm2"]', ['192.0.2.1', 'vm2']],
    ['{"a":"192.0.2.1"}', ['192.0.2.1']],
    ['[{"name":"a","ip":"192.0.2.1","user":"me","port":2222}]', ['me@192.0.2.1:2222']],
    [JSON.stringify({ ips: output(['192.0.2.1']), count: output(1) }), ['192.0.2.1']],
  ])('%s', async (text, targets) => expect((await read(text)).targets).toEqual(targets));

  test.each([
    [{ win_public: output(['192.0.2.1']), win_private: output(['192.0.2.2']) }, /win_public, win_private/],
    [{ id: output('i-0abc') }, /no output/],
    [[{ public_ip: '192.0.2.1', private_ip: '192.0.2.2' }], /public_ip, private_ip/],
    [{ a: '192.0.2.1', b: '' }, /b has no address/],
  ])('%j is refused', async (value, message) => {
    await expect(read(JSON.stringify(value))).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringMatching(message),
    });
  });
});

test('a plain list keeps the forms that only it has', async () => {
  const targets = ['[2001:db8::1]:22', 'CORP\\First Last@vm', 'vm2:2222', '[2001:db8::2]'];
  expect(await read(`---\n- ${targets.join('\n')} # a=b`)).toMatchObject({ targets, warnings: '' });
});

test.each([
  ['', /The inventory is empty/],
  ['# none yet\n', /The inventory is empty/],
  ['[windows]\nvm ansible_user', /line 2.*NAME=VALUE/],
  ["[windows]\nvm a='hunter2", /line 2.*quote/],
  ['[windows:var]\na=b', /line 1.*section/],
  ['[my hosts]\nvm', /line 1.*section/],
  ['[windows]\nvm\n[window:vars]\na=b', /line 3.*no section \[window\]/],
  ['[all:children]\nwindoze\n[windows]\nvm', /line 2.*no section \[windoze\]/],
  ['[a:children]\nb\n[b:children]\na\n[a]\nvm', /within itself/],
  ['[windows]\nvm[1:999999999]', /more than/],
  ['[windows]\nvm[5:1]', /range/],
  ['[windows]\nvm ansible_host="{{ lookup(1) }}"', /ansible_host of vm/],
  [`[windows]\nvm ansible_ssh_common_args='-o ProxyCommand="nc %h %p"'`, /ProxyCommand of vm/],
  ['windows:\n  hosts: { a: }\n  host: { b: }', /windows.host/],
  ['plugin: amazon.aws.aws_ec2', /Ansible plugin/],
  ['#!/usr/bin/env python\nimport json', /is a program/],
  ['$ANSIBLE_VAULT;1.1;AES256\n3132', /encrypted/],
  ['version: 1\nhosts: [vm]', /winnode.yaml/],
  ['ips = [\n  "192.0.2.1",\n]', /without -json/],
])('%j is refused', async (text, message) => {
  const error = await read(text).catch((thrown) => thrown);
  expect(error).toMatchObject({ exitCode: 2, message: expect.stringMatching(message) });
  expect(error.message).not.toContain('hunter2');
});
