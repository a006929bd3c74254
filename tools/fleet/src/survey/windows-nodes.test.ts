import { expect, test } from '@jest/globals';
import { guessNode, nodesAt } from './windows-nodes.js';

const nodes = [
  { name: 'win-1', addresses: [{ address: '192.0.2.1' }] },
  { name: 'win-2', addresses: [{ address: '192.0.2.2' }, { address: '192.0.2.9' }] },
  { name: '192', addresses: [{ address: '192.0.2.9' }] },
];
const host = (address, fields = {}) => ({ target: `me@${address}`, address, ...fields });

test.each([
  ['its address', host('192.0.2.2'), 'win-2'],
  ['its name in the SSH config', host('203.0.113.1', { target: 'me@WIN-1' }), 'win-1'],
  ['its name without the domain', host('win-1.example.com'), 'win-1'],
  ["an inventory's alias", host('203.0.113.1', { alias: 'win-2' }), 'win-2'],
  ['its node IP', host('203.0.113.1', { nodeIp: '192.0.2.1' }), 'win-1'],
  ['no address that two Nodes have', host('192.0.2.9'), undefined],
  ['no part of an IP address', host('192.0.2.77'), undefined],
])("a host's Node is guessed by %s", (_what, entry, name) =>
  expect(guessNode(entry, nodes)?.name).toBe(name),
);

test('a name without its domain is no proof', () =>
  expect(nodesAt(host('win-1.example.com'), nodes)).toEqual([]));
