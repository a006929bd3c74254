import { expect, test } from '@jest/globals';
import { freshHost, recordOf, wantedNode } from '../../../../test/support/wanted-node.js';
import { versions } from './versions.js';

const plan = (differences) => versions.plan(wantedNode(differences));
const recordAt = (kubernetes, containerd = '1.7.27') => recordOf({ components: { kubernetes, containerd } });
const runs = (kubernetes, containerd) => ({
  state: { record: recordAt(kubernetes, containerd) },
  node: { kubeletVersion: kubernetes },
});

test.each([
  ['numbers are not compared as text', 'v1.34.9', 'v1.34.10'],
  ['the minor number counts before the patch', 'v1.33.10', 'v1.34.0'],
  ['a pre-release comes before its release', 'v1.34.0-rc.1', 'v1.34.0'],
  ['a pre-release comes after the release before it', 'v1.34.1', 'v1.34.2-alpha.0'],
  ['a pre-release does not hide a longer patch number', 'v1.34.1-rc.0', 'v1.34.10'],
  ['beta comes before rc', 'v1.34.0-beta.3', 'v1.34.0-rc.0'],
  ['pre-releases are numbered', 'v1.34.0-rc.9', 'v1.34.0-rc.10'],
  ['build metadata does not hide a higher number', 'v1.34.1+ffff', 'v1.34.2+0000'],
])('%s: %s is lower than %s', (_rule, lower, higher) => {
  const move = (from, to) => plan({ ...runs(from), components: { kubernetes: to } });
  const change = (action, from, to) => ({
    action,
    subject: 'kubernetes',
    text: `${action} kubernetes from ${from} to ${to}`,
    reason: `the node has kubernetes ${from}, and the payload ${to}`,
  });
  expect(move(lower, higher)).toEqual([change('upgrade', lower, higher)]);
  expect(move(higher, lower)).toEqual([change('downgrade', higher, lower)]);
});

// The payload has kubernetes v1.34.3 and containerd 1.7.27.
test.each([
  ['the same versions are no move', {}, []],
  ['build metadata does not count', runs('v1.34.3+a1b2c3'), []],
  ['a leading v does not count', { state: { record: recordAt('v1.34.3', 'v1.7.27') } }, []],
  [
    'each component moves by itself',
    runs('v1.34.1', '2.1.0'),
    ['upgrade kubernetes from v1.34.1 to v1.34.3', 'downgrade containerd from 2.1.0 to 1.7.27'],
  ],
  [
    'a host that never joined has no version to move from',
    { ...freshHost, state: { ...freshHost.state, record: recordAt('v1.35.0') } },
    [],
  ],
  [
    'a host whose Node was deleted keeps its version',
    { node: null, state: { record: recordAt('v1.35.0') } },
    ['downgrade kubernetes from v1.35.0 to v1.34.3'],
  ],
  [
    "with no record, the Node tells the kubelet's version",
    { state: { record: undefined }, node: { kubeletVersion: 'v1.34.1' } },
    ['upgrade kubernetes from v1.34.1 to v1.34.3'],
  ],
  [
    'a kubelet that was swapped by hand counts, whatever the record says',
    { node: { kubeletVersion: 'v1.35.0' } },
    ['downgrade kubernetes from v1.35.0 to v1.34.3'],
  ],
  [
    'an unfinished upgrade is still an upgrade',
    { state: { previousRecord: recordAt('v1.34.1') } },
    ['upgrade kubernetes from v1.34.1 to v1.34.3'],
  ],
  [
    'going back from an unfinished upgrade is no downgrade',
    { state: { record: recordAt('v1.35.0'), previousRecord: recordAt('v1.34.3') } },
    [],
  ],
])('%s', (_rule, differences, texts) => expect(plan(differences).map(({ text }) => text)).toEqual(texts));
