import { expect, test } from '@jest/globals';
import { nodeNameCheck } from './node-name.js';

const facts = { hostName: 'WIN-1', dnsSuffix: '', addresses: ['192.0.2.11'], systemUuid: 'ab' };
const own = { systemUuid: 'AB' };
const vsphere = { cloud: 'vsphere' };
const overlay = (name, machineId) => ({ neighbours: { overlayNodes: [{ name, machineId }] } });
const named = (hostName, dnsSuffix = '') => ({ facts: { ...facts, hostName, dnsSuffix } });

test.each([
  ['capitals on vSphere', vsphere, /^error .*as WIN-1,.*new name in lower case/],
  ['a rename of the case alone', { ...vsphere, newHostName: 'win-1' }, /^error .*as WIN-1,/],
  ['a new name', { ...vsphere, newHostName: 'web-1', nodeName: 'web-1' }, /^ok/],
  ['a name and a suffix', { ...vsphere, ...named('win-1', 'corp'), nodeName: 'win-1.corp' }, /^ok/],
  ['a name without its suffix', { ...vsphere, ...named('win-1', 'corp') }, /^error .*Leave out --node-name/],
  ['capitals in the suffix', { ...vsphere, ...named('win-1', 'Corp'), nodeName: 'win-1.corp' }, /DNS suffix/],
  ["the VM's address as the name", { ...vsphere, nodeName: '192.0.2.11' }, /^ok/],
  ['a Node that vSphere has initialised', { ...vsphere, node: own }, /^ok/],
  ['one that it has not', { ...vsphere, node: { ...own, awaitsCloud: true } }, /^error .*reset first/],
  ['one that is to be replaced', { ...vsphere, node: { systemUuid: 'cd' }, replace: true }, /^error/],
  ["the host's name on AWS", { cloud: 'aws' }, /^error AWS/],
  ['a private DNS name', { cloud: 'aws', nodeName: 'ip-10-0-0-5.ec2.internal' }, /^ok/],
  ['an instance id', { cloud: 'aws', nodeName: 'i-0abc' }, /^ok/],
  ["another Node's host name", overlay('web', 'win-1'), /^error .*Node web.*--hostname/],
  ['a rename away from it', { ...overlay('web', 'win-1'), newHostName: 'win-2' }, /^ok/],
  ['a rename onto it', { ...overlay('web', 'WIN-2'), newHostName: 'win-2' }, /^error/],
  ["its own Node's host name", overlay('win-1', 'WIN-1'), /^ok/],
  ['Nodes that may not be listed', { neighbours: {} }, /^warning Not checked/],
  ['the same, once it has joined', { neighbours: {}, node: own }, /^ok/],
])('%s', (_rule, input, expected) => {
  const { status, message, fix } = nodeNameCheck.run({ facts, nodeName: 'win-1', ...input });
  expect(`${status} ${message} ${fix}`).toMatch(expected);
});
