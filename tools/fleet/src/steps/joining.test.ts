// The plans of the steps that make a host a member of its cluster.
import { certificateAged, freshHost, stillToDo, testPlan } from '../../../../test/support/wanted-node.js';
import { approval } from './approval.js';
import { certificates } from './certificates.js';
import { cordon } from './cordon.js';
import { credentials } from './credentials.js';
import { registered } from './registered.js';
import { replace } from './replace.js';

const subject = 'win-1';
const joins = [{ step: 'credentials', action: 'join' }];
const openshift = { profile: 'openshift' };

testPlan(replace, [
  ["the host's own Node stays", {}, []],
  [
    "another machine's Node of that name goes",
    { ...freshHost, namesake: { name: subject } },
    [{ action: 'delete', subject, text: "delete the former machine's Node win-1" }],
  ],
]);

const again = (action, reason) => ({ action, subject, text: `join again: ${reason}`, reason, fault: true });
const expired = "the kubelet's client certificate expired at 2025-12-31T00:00:00.000Z";
const oldServer = 'https://old.example.com:6443';

testPlan(credentials, [
  ['a joined node needs none', {}, []],
  [
    'a fresh host joins',
    freshHost,
    [
      {
        action: 'join',
        subject,
        text: 'join as win-1',
        reason: 'the kubelet has no kubeconfig',
        fault: true,
      },
    ],
  ],
  [
    'a node that lost its certificate joins again',
    { state: { clientCertificate: undefined } },
    [again('join', 'the kubelet has no client certificate')],
  ],
  [
    'an expired node joins again',
    { state: { clientCertificate: certificateAged(101) } },
    [again('join', expired)],
  ],
  [
    'an overdue certificate can still renew itself',
    { state: { clientCertificate: certificateAged(95) } },
    [],
  ],
  [
    'a node with another API address moves',
    { state: { server: oldServer } },
    [again('move', `the kubelet uses ${oldServer}, not https://api.example.com:6443`)],
  ],
  [
    'an expired node has no certificate to move with',
    { state: { server: oldServer, clientCertificate: certificateAged(101) } },
    [again('join', expired)],
  ],
  [
    'those that an interrupted join left are removed, which is no fault',
    { state: { hasBootstrapKubeconfig: true } },
    [stillToDo('remove', subject, 'remove the bootstrap credentials')],
  ],
]);

const recorded = { labels: { 'winnode.node-restriction.kubernetes.io/join-record': 'v1' } };

testPlan(approval, [
  ['a node with no serving certificate needs no record', {}, []],
  ['a recorded node needs nothing', { ...openshift, node: recorded }, []],
  [
    'pending requests are approved',
    { ...openshift, node: recorded, found: { hasPendingRequests: true } },
    [stillToDo('approve', subject, "approve the node's certificate requests")],
  ],
  ['a missing record is written', openshift, [stillToDo('record', subject, "record the node's addresses")]],
  ['a join writes the record unasked', { ...openshift, earlier: joins }, []],
  ['no Node, no record', { ...openshift, node: null }, []],
  ['a join token may not write the record', { ...openshift, canChangeNodes: false }, []],
]);

testPlan(registered, [
  ['a Node that exists needs nothing', {}, []],
  [
    'a deleted Node is registered again',
    { node: null },
    [{ action: 'register', subject, text: 'join as win-1', fault: true }],
  ],
  ['a join is not listed twice', { ...freshHost, earlier: joins }, []],
  ['nor is a move', { node: null, earlier: [{ step: 'credentials', action: 'move' }] }, []],
]);

testPlan(cordon, [
  ['a node in service needs nothing', {}, []],
  [
    "winnode's own cordon is lifted",
    { node: { cordoned: true, cordonedFor: 'upgrade' } },
    [stillToDo('uncordon', subject, 'uncordon the node after an unfinished upgrade', { fault: true })],
  ],
  ["somebody else's cordon stays", { node: { cordoned: true } }, []],
  [
    'a join token may not lift one',
    { node: { cordoned: true, cordonedFor: 'join' }, canChangeNodes: false },
    [],
  ],
]);

const renew = (reason) => ({
  action: 'renew',
  subject,
  text: `get a new certificate: ${reason}`,
  reason,
  fault: true,
});
const noServing = { state: { servingCertificate: undefined } };

testPlan(certificates, [
  ['young ones need nothing', openshift, []],
  [
    'the kubelet has until 90% of the life to renew',
    { state: { clientCertificate: certificateAged(90) } },
    [],
  ],
  [
    'an overdue client certificate is renewed',
    { state: { clientCertificate: certificateAged(91) } },
    [renew("the kubelet's client certificate expires at 2026-01-10T00:00:00.000Z")],
  ],
  [
    'an expired client certificate is left to the join',
    { state: { clientCertificate: certificateAged(101) } },
    [],
  ],
  [
    'a missing serving certificate is asked for',
    { ...openshift, ...noServing },
    [renew('the kubelet has no serving certificate')],
  ],
  ['a kubelet that signs its own asks for none', noServing, []],
  ['a join token could not approve the request', { ...openshift, ...noServing, canChangeNodes: false }, []],
  ['a new node gets them as it joins', { ...openshift, ...freshHost }, []],
]);
