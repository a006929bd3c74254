import { resolve } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { readInventory } from './inventory.js';
import { readConfig } from './read-config.js';

const saved = {
  clean: (text) => text,
  'CRLF and a BOM': (text) => `\ufeff\r\n${text.replaceAll('\n', '\r\n\r\n')}`,
  'UTF-16': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
};

describe.each(Object.entries(saved))('saved as %s', (_name, save) => {
  test('a config gives options, with paths from its own folder', async () => {
    const content = save(`version: 1
kubeconfig: admin.conf
timeout: 20m
trustedCas: [ca.pem]
skip:
ssh: { identity: key, user: Administrator }
hosts:
  - vm1
  - { target: vm2, user: 'CORP\\me', identity: [other], jump: bastion, nodeName: win-2, labels: { a: b } }
`);
    const at = (name) => resolve('/fleet', name);
    expect(await readConfig({ content }, { baseDir: '/fleet' })).toEqual({
      kubeconfig: { path: at('admin.conf') },
      timeoutMs: 1_200_000,
      settings: { trustedCas: [at('ca.pem')] },
      ssh: { identity: [at('key')], user: 'Administrator' },
      hosts: [
        { target: 'vm1' },
        {
          target: 'vm2',
          ssh: { user: 'CORP\\me', identity: [at('other')], jump: 'bastion' },
          nodeName: 'win-2',
          labels: { a: 'b' },
        },
      ],
    });
  });

  test.each([
    ['a list', '# fleet\nAdministrator@10.1.0.1  # first\ncore@vm.example.com\n'],
    [
      'a ConfigMap',
      'apiVersion: v1\ndata:\n  10.1.0.1: username=Administrator\n  vm.example.com: "username=core\\n"\nkind: ConfigMap\n',
    ],
    [
      'a list of one ConfigMap, as JSON',
      JSON.stringify({
        apiVersion: 'v1',
        items: [
          {
            kind: 'ConfigMap',
            data: { '10.1.0.1': 'username=Administrator', 'vm.example.com': 'username=core' },
          },
        ],
      }),
    ],
    [
      'JSON with its keys in any order',
      '{"data":{"10.1.0.1":"username=Administrator","vm.example.com":"username=core"},"kind":"ConfigMap"}',
    ],
  ])('an inventory may be %s', async (_kind, text) => {
    expect(await readInventory({ content: save(text) })).toEqual([
      { target: 'Administrator@10.1.0.1' },
      { target: 'core@vm.example.com' },
    ]);
  });
});

test.each([
  ['hosts: [vm]', /version: expected 1/],
  ['# nothing yet', /is empty/],
  ['version: 2', /version: expected 1/],
  ['version: 1\nlabels: { gpu: true }', /labels.gpu: .*Put it in quotes/],
  ['version: 1\nkubernetesVersion: 1.30', /kubernetesVersion: .*Put it in quotes/],
  ['version: 1\nhosts: [{ target: vm, nodename: x }]', /hosts\[0\]\.nodename: unknown field/],
  ['version: 1\nserver: cp:6443', /three values/],
  ['version: 1\ntimeout: 5 minutes', /timeout: "5 minutes" is not a duration/],
])('the config "%s" is refused', async (content, message) => {
  await expect(readConfig({ content })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringMatching(message),
  });
});

test.each([
  ['vm1\nvm2, vm3', /line 2/],
  ['kind: ConfigMap\ndata: { vm: Administrator }', /vm must be username=NAME/],
  ['kind: Secret', /kind/],
])('the inventory "%s" is refused', async (content, message) => {
  await expect(readInventory({ content })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringMatching(message),
  });
});
