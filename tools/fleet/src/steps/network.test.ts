import { joinArguments } from '@winnode/core';
import { flannelClusterWith } from '../../../../test/support/render-input.js';
import { recordOf, stillToDo, testPlan, wantedNode } from '../../../../test/support/wanted-node.js';
import { network as podNetwork } from './network.js';

const { name, task } = wantedNode({ profile: 'openshift' }).spec.network;
const action = { exe: task.exe, arguments: joinArguments(task.args) };
const goodTask = { exists: true, enabled: true, atStartup: true, asSystem: true, actions: [action] };
const network = (drift) => ({
  profile: 'openshift',
  found: { exists: true, sourceVip: '10.132.2.2', staleConfigs: [], task: goodTask, ...drift },
});
const taskWith = (drift) => network({ task: { ...goodTask, ...drift } });
const register = (problem) =>
  stillToDo('register', 'winnode-network', `Register the start-up task winnode-network, which ${problem}.`);
const proxyConfig = 'C:\\k\\kube-proxy.conf';

testPlan(podNetwork, [
  ['a kubeadm node has none', {}, []],
  ['one that is right needs nothing', network(), []],
  [
    'a new node waits for its network',
    network({ exists: false, sourceVip: '', task: { exists: false } }),
    [
      stillToDo('wait', name, `Wait for the HNS network ${name}.`, { fault: true }),
      stillToDo('create', 'source VIP', "Make kube-proxy's source VIP endpoint."),
      register('is missing'),
    ],
  ],
  [
    "kube-proxy's new config takes a slot, but no drain",
    network({ staleConfigs: [proxyConfig] }),
    [stillToDo('write', proxyConfig, `Write ${proxyConfig}.`, { interrupts: true })],
  ],
  ['a disabled task is repaired', taskWith({ enabled: false }), [register('is disabled')]],
  [
    'a task with no trigger is repaired',
    taskWith({ atStartup: false }),
    [register('does not run at start-up')],
  ],
  ["a user's task is repaired", taskWith({ asSystem: false }), [register('does not run as SYSTEM')]],
  [
    'a task with other arguments is repaired',
    taskWith({ actions: [{ ...action, arguments: '' }] }),
    [register('runs another command')],
  ],
  [
    'a task with a second action is repaired',
    taskWith({ actions: [action, action] }),
    [register('runs another command')],
  ],
  [
    "the case of the task's program does not count",
    taskWith({ actions: [{ ...action, exe: task.exe.toUpperCase() }] }),
    [],
  ],
]);

const { daemon } = wantedNode({ profile: 'flannel' }).spec.network;
const daemonTask = { ...goodTask, actions: [{ exe: task.exe, arguments: joinArguments(daemon.task.args) }] };
const flannel = (drift, fields = {}) => ({
  profile: 'flannel',
  node: { annotations: { 'flannel.alpha.coreos.com/backend-type': 'vxlan' } },
  found: {
    ...network().found,
    daemon: { running: true, current: true, portOpen: true, task: daemonTask, ...drift },
  },
  ...fields,
});
const restart = stillToDo('restart', 'flanneld', 'Restart flanneld.', { interrupts: true });
const retire = (task) => stillToDo('remove', task, `Remove the start-up task ${task}.`, { interrupts: true });

testPlan(podNetwork, [
  [
    "Calico's own endpoint is awaited, and not made",
    { ...network({ sourceVip: '' }), profile: 'calico' },
    [stillToDo('wait', 'Calico_ep', 'Wait for the HNS endpoint Calico_ep.', { fault: true })],
  ],
  ['a flanneld that is right needs nothing', flannel(), []],
  [
    'one that is down is a fault, and its start needs no slot',
    flannel({ running: false, current: false }),
    [
      {
        action: 'start',
        subject: 'flanneld',
        text: 'Start flanneld.',
        reason: 'flanneld is not running',
        fault: true,
      },
    ],
  ],
  ['one that started with other files restarts, with no drain', flannel({ current: false }), [restart]],
  [
    'one whose program is repaired restarts',
    flannel({}, { earlier: [{ step: 'files', action: 'replace', subject: daemon.exe }] }),
    [restart],
  ],
  ['one whose Node was made again restarts', flannel({}, { node: null }), [restart]],
  [
    'a closed VXLAN port is opened',
    flannel({ portOpen: false }),
    [stillToDo('open', 'flanneld', 'Open UDP port 4789 in the firewall.')],
  ],
  [
    'a new VNI takes the old network away, after a drain',
    flannel(
      {},
      {
        state: {
          record: {
            ...recordOf({ profile: 'flannel' }),
            network: flannelClusterWith({ Type: 'vxlan', VNI: 5000 }).network,
          },
        },
      },
    ),
    [stillToDo('remove', 'flannel.5000', 'Remove the HNS network flannel.5000.', { disrupts: true })],
  ],
  [
    "the tasks go when the cluster's own DaemonSets take over",
    { state: { record: recordOf({ profile: 'flannel' }) } },
    [retire('winnode-network'), retire('winnode-flanneld')],
  ],
]);
