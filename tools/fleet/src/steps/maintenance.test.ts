// The plans of the steps of `maintain` and `reset`.
import { expect, test } from '@jest/globals';
import { freshHost, stillToDo, testPlan, wantedNode } from '../../../../test/support/wanted-node.js';
import { removal } from '../engine/removal.js';
import { removeToken } from './credentials.js';
import { removeNetwork } from './network.js';
import { removeFilesAndShims } from './own-files.js';
import { reboot } from './reboot.js';
import { removeNode } from './registered.js';
import { earlierScript, script } from './script.js';
import { removeAllServices } from './services.js';
import { removeTrust } from './trust.js';

const task = 'winnode-maintain';
const clear = stillToDo('remove', task, 'remove the task and the files of an earlier winnode maintain');
const wait = {
  action: 'wait',
  subject: task,
  text: 'wait for the script of an earlier winnode maintain',
  reason: 'the script of an earlier winnode maintain is still running',
  fault: true,
};
const run = { action: 'run', subject: task, text: 'run the script as SYSTEM', disrupts: true };

testPlan(earlierScript, [
  ['with none, there is nothing to do', { found: { running: false, leftovers: false } }, []],
  [
    'one that has ended is cleared away, which is no fault',
    { found: { running: false, leftovers: true } },
    [clear],
  ],
  ['one that runs is waited for first', { found: { running: true, leftovers: false } }, [wait, clear]],
]);

testPlan(script, [
  ['with none, nothing runs', {}, []],
  ['it runs on a drained node', { script: 'Get-Date' }, [run]],
  ['an empty one is still a script', { script: '' }, [run]],
]);

testPlan(reboot, [
  ['it always drains', {}, [{ action: 'reboot', subject: 'win-1', text: 'reboot', disrupts: true }]],
]);

testPlan(removeAllServices, [
  ['a fresh host has none to remove', freshHost, []],
  [
    "only winnode's own are removed, after a drain",
    {
      services: [
        { name: 'containerd', managed: false },
        { name: 'kubelet', managed: true },
      ],
    },
    [{ action: 'remove', subject: 'kubelet', text: 'remove service kubelet', disrupts: true }],
  ],
]);

testPlan(removeNode, [
  [
    "the host's Node is deleted, after a drain",
    {},
    [{ action: 'delete', subject: 'win-1', text: 'delete the Node win-1', disrupts: true }],
  ],
  ["another machine's Node of that name stays", { node: null, namesake: { name: 'win-1' } }, []],
]);

/** A removal plans what its inspection found. Any call that the row does not provide for fails. */
async function planRemoval(step, differences, { dryRun = true, host } = {}) {
  const want = wantedNode({ setUp: true, ...differences });
  return step.plan(want, await step.inspect({ session: {}, host, options: { dryRun } }, want), []);
}

test.each([
  ['a dry run lists what it would remove', true, [clear]],
  ['a real run looks only once the services are gone', false, []],
])('a removal: %s', async (_rule, dryRun, changes) => {
  const step = removal('files', async () => [clear]);
  expect(await planRemoval(step, {}, { dryRun })).toEqual(changes);
});

test.each([
  ["the token of another machine's Node stays", removeToken, { namesake: { name: 'win-1' } }],
  ['a kubeadm node has no overlay', removeNetwork, {}],
  [
    'networks stay on a host that winnode did not set up',
    removeNetwork,
    { profile: 'openshift', setUp: false },
  ],
  ['CAs stay on a host that winnode did not set up', removeTrust, { setUp: false }],
  ['files stay on a host that winnode did not set up', removeFilesAndShims, { setUp: false }],
])('a removal: %s', async (_rule, step, differences) => {
  expect(await planRemoval(step, differences)).toEqual([]);
});

test('a removal: the CAs in the record go, and no others', async () => {
  const [own, foreign] = ['A', 'B'].map((digit) => digit.repeat(40));
  const record = JSON.stringify({ version: 1, thumbprints: [own, '*'] });
  const host = { call: async () => ({ present: [own, foreign], record }) };
  expect(await planRemoval(removeTrust, {}, { host })).toEqual([
    stillToDo('remove', own, `Remove the CA ${own}, which winnode imported.`),
  ]);
});
