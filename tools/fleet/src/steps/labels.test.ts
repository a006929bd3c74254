import { expect, test } from '@jest/globals';
import { recordOf, stillToDo, wantedNode } from '../../../../test/support/wanted-node.js';
import { labels } from './labels.js';

const usual = wantedNode().node;
const labelled = (more, fields) => ({ labels: { ...usual.labels, ...more }, ...fields });
const tainted = (...more) => ({ taints: [...usual.taints, ...more] });
const registeredWith = (given) => recordOf({ settings: { labels: given } });
const listing = (text) => ({ annotations: { 'winnode/labels': text } });
const configWith = (...registerWithTaints) => JSON.stringify({ registerWithTaints });

const role = 'node-role.kubernetes.io/build';
const gpu = { key: 'gpu', value: 'yes', effect: 'NoSchedule' };
const removeTeam = stillToDo('remove-label', 'team', 'remove label team');
const removeGpu = stillToDo('remove-taint', 'gpu', 'remove taint gpu=yes:NoSchedule');

/** `config` is the text of the kubelet's config on the host, and of its previous copy. */
async function plan({ config, ...differences }) {
  const want = wantedNode(differences);
  const host = { call: async () => ({ current: null, previous: null, ...config }) };
  return labels.plan(want, await labels.inspect({ host, options: {} }, want));
}

test.each([
  ['a Node that is right needs nothing', {}, []],
  ['a node that has yet to register needs nothing', { node: null, settings: { labels: { team: 'a' } } }, []],
  [
    'a join token plans nothing that it may not do',
    { canChangeNodes: false, settings: { labels: { team: 'a' } }, node: { labels: {}, taints: [] } },
    [],
  ],
  [
    'a missing label is set',
    { settings: { labels: { team: 'a' } }, node: labelled({}) },
    [stillToDo('set-label', 'team', 'set label team=a')],
  ],
  [
    'a label with a new value is set, and not removed first',
    {
      settings: { labels: { team: 'b' } },
      node: labelled({ team: 'a' }),
      state: { record: registeredWith({ team: 'a' }) },
    },
    [stillToDo('set-label', 'team', 'set label team=b')],
  ],
  [
    'a missing taint is set',
    { node: { taints: [] } },
    [stillToDo('set-taint', 'os', 'set taint os=Windows:NoSchedule')],
  ],
  [
    'a taint that evicts takes a slot',
    { settings: { taints: ['gpu:NoExecute'] }, node: { taints: [] } },
    [stillToDo('set-taint', 'gpu', 'set taint gpu:NoExecute', { interrupts: true })],
  ],
])('%s', async (_rule, differences, changes) => expect(await plan(differences)).toEqual(changes));

test.each([
  [
    'goes if the kubelet registered with it',
    { node: labelled({ team: 'a' }), state: { record: registeredWith({ team: 'a' }) } },
    [removeTeam],
  ],
  [
    'goes if only the record before an unfinished change has it',
    { node: labelled({ team: 'a' }), state: { previousRecord: registeredWith({ team: 'a' }) } },
    [removeTeam],
  ],
  [
    "goes if winnode's annotation lists it",
    { node: labelled({ [role]: '' }, listing(`{"version":1,"labels":{"${role}":""}}`)) },
    [stillToDo('remove-label', role, `remove label ${role}`)],
  ],
  ['stays if somebody else set it', { node: labelled({ team: 'a' }) }, []],
  [
    'stays if somebody else has changed its value',
    { node: labelled({ team: 'b' }), state: { record: registeredWith({ team: 'a' }) } },
    [],
  ],
  ['needs nothing if it is gone already', { state: { record: registeredWith({ team: 'a' }) } }, []],
  [
    'stays if the annotation is of an unknown version',
    { node: labelled({ [role]: '' }, listing(`{"version":2,"labels":{"${role}":""}}`)) },
    [],
  ],
  ['stays if the annotation is damaged', { node: labelled({ [role]: '' }, listing('{"version":1,')) }, []],
])('an unwanted label %s', async (_rule, differences, changes) => {
  expect(await plan(differences)).toEqual(changes);
});

test.each([
  [
    'goes if the kubelet registered with it',
    { node: tainted(gpu), config: { current: configWith(gpu) } },
    [removeGpu],
  ],
  [
    'goes if only the config before an unfinished change has it',
    { node: tainted(gpu), config: { current: configWith(), previous: configWith(gpu) } },
    [removeGpu],
  ],
  [
    'goes if its value is empty in one place and absent in the other',
    {
      node: tainted({ ...gpu, value: undefined }),
      config: { current: configWith({ ...gpu, value: '' }) },
    },
    [stillToDo('remove-taint', 'gpu', 'remove taint gpu:NoSchedule')],
  ],
  [
    'goes if the config now gives its key another effect',
    {
      settings: { taints: ['gpu=yes:PreferNoSchedule'] },
      node: { taints: [gpu] },
      config: { current: configWith(gpu) },
    },
    [removeGpu, stillToDo('set-taint', 'gpu', 'set taint gpu=yes:PreferNoSchedule')],
  ],
  [
    'is replaced in one write if only its value is new',
    {
      settings: { taints: ['gpu=no:NoSchedule'] },
      node: { taints: [gpu] },
      config: { current: configWith(gpu) },
    },
    [stillToDo('set-taint', 'gpu', 'set taint gpu=no:NoSchedule')],
  ],
  ['stays if somebody else set it', { node: tainted(gpu), config: { current: configWith() } }, []],
  [
    'stays if somebody else has changed its value',
    { node: tainted({ ...gpu, value: 'no' }), config: { current: configWith(gpu) } },
    [],
  ],
  [
    "stays if it shares only its key with winnode's",
    { node: tainted(gpu, { ...gpu, effect: 'NoExecute' }), config: { current: configWith(gpu) } },
    [removeGpu],
  ],
  [
    'stays if the config is damaged',
    { node: tainted(gpu), config: { current: configWith(gpu).slice(0, -2) } },
    [],
  ],
])('an unwanted taint %s', async (_rule, differences, changes) => {
  expect(await plan(differences)).toEqual(changes);
});
