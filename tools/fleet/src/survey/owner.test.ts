import { expect, test } from '@jest/globals';
import { ownerOf } from './owner.js';

const host = (services, hasRecordFile = false) => ({ services, state: { hasRecordFile } });
const own = { name: 'kubelet', managed: true };
const foreign = { name: 'kubelet', managed: false };
const daemon = { name: 'windows-instance-config-daemon', managed: false };
const windows = { operatingSystem: 'windows' };

test.each([
  ['nothing is known', undefined, undefined, 'nobody'],
  ['the host is empty', host([]), undefined, 'nobody'],
  ['a Windows Node is all that is known', undefined, windows, 'nobody'],
  ['the Node has not reported its system', undefined, { operatingSystem: '' }, 'nobody'],
  ['the record has outlived the services', host([], true), undefined, 'winnode'],
  ['a managed service has outlived the record', host([own]), windows, 'winnode'],
  ['a record lies beside an unmanaged service', host([foreign], true), windows, 'winnode'],
  ["a service has only the name of one of winnode's", host([foreign]), windows, 'another-installer'],
  ["the Node is a Linux machine's", undefined, { operatingSystem: 'linux' }, 'another-installer'],
  ["WMCO's daemon runs beside winnode's own", host([own, daemon], true), windows, 'wmco'],
  ["WMCO has marked the Node of winnode's host", host([own], true), { managedByWmco: true }, 'wmco'],
])('the owner, where %s', (_rule, identity, node, owner) => expect(ownerOf(identity, node)).toBe(owner));
