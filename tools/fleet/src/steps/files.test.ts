import { layOut } from '../../../transfer/src/layout.js';
import { freshHost, stillToDo, testPlan, wantedNode } from '../../../../test/support/wanted-node.js';
import { textOf } from '../../../../test/support/render-input.js';
import { files } from './files.js';
import { stale } from './stale.js';

const usual = wantedNode();
const pathOf = (name) => usual.spec.files.find(({ path }) => path.endsWith(`\\${name}`)).path;
const [kubelet, config, containerd] = ['kubelet.exe', 'kubelet.conf', 'containerd.exe'].map(pathOf);

/** Every file and folder is right, but for `drift`, which is by path. */
function onHost(drift = {}, leftovers = []) {
  const { wantedFiles, spec } = usual;
  const found = [...wantedFiles, { path: spec.paths.kubeconfig }];
  const { folders } = layOut(found, spec.folders);
  return {
    found: {
      files: found.map(({ path, sha256 }) => ({ path, kind: 'file', sha256, ...drift[path] })),
      folders: folders.map(({ path }) => ({ path, problems: [], ...drift[path] })),
      leftovers,
    },
  };
}

const older = { sha256: 'older' };
const missing = { kind: 'missing' };
const change = (action, path, reason, flags) => ({
  action,
  subject: path,
  text: `${action} ${path} (1 B)`,
  reason: `${path} ${reason}`,
  ...flags,
});
const finish = stillToDo('finish', 'win-1', 'finish an interrupted upgrade');

testPlan(files, [
  ['a host that is right needs nothing', onHost(), []],
  ['a missing file is created', onHost({ [config]: missing }), [change('create', config, 'is missing')]],
  ['a new config needs no drain', onHost({ [config]: older }), [change('replace', config, 'has changed')]],
  [
    'another kubelet needs a drain',
    onHost({ [kubelet]: older }),
    [change('replace', kubelet, 'has changed', { disrupts: true })],
  ],
  [
    'the first kubelet needs none',
    { ...freshHost, ...onHost({ [kubelet]: missing }) },
    [change('create', kubelet, 'is missing')],
  ],
  [
    "the drain for another containerd is left to its service's restart",
    onHost({ [containerd]: older }),
    [change('replace', containerd, 'has changed')],
  ],
  [
    'loose permissions are put right in place, even on the kubelet',
    onHost({ [kubelet]: { exposed: true } }),
    [change('protect', kubelet, 'has looser permissions', { text: `reset the owner and ACL of ${kubelet}` })],
  ],
  [
    'a folder is made before its files',
    onHost({ [config]: missing, 'C:\\k': { problems: ['missing'] } }),
    [
      change('create-folder', 'C:\\k', '', {
        text: 'create folder C:\\k (private)',
        reason: 'folder C:\\k is wrong: missing',
      }),
      change('create', config, 'is missing'),
    ],
  ],
  [
    'an open folder is closed',
    onHost({ 'C:\\k': { problems: ['owner', 'acl'] } }),
    [
      {
        action: 'protect-folder',
        subject: 'C:\\k',
        text: 'make folder C:\\k private (wrong owner and ACL)',
        reason: 'folder C:\\k is wrong: owner, acl',
      },
    ],
  ],
  [
    'a previous copy shows an interrupted upgrade, whose rollback would need a drain',
    onHost({ [kubelet]: { previous: true } }),
    [{ ...finish, interrupts: true, disrupts: true }],
  ],
  [
    'one of a config needs only a slot',
    onHost({ [config]: { previous: true } }),
    [{ ...finish, interrupts: true }],
  ],
  ["one of the host's record needs neither", onHost({ 'C:\\k\\winnode.json': { previous: true } }), [finish]],
  [
    'other taints alone are amended, which restarts nothing',
    onHost({ [config]: { ...older, text: textOf(wantedNode({ settings: { taints: [] } }).spec, config) } }),
    [change('amend', config, 'has changed', { text: expect.stringContaining(`replace ${config}`) })],
  ],
  [
    "so does that of the kubelet's own kubeconfig",
    onHost({ [usual.spec.paths.kubeconfig]: { previous: true } }),
    [{ ...finish, interrupts: true }],
  ],
  ['leftovers are no change', onHost({}, [`${kubelet}.winnode-new`]), []],
]);

const placed = (...more) => ({ state: { placedFiles: [...usual.state.placedFiles, ...more] } });
const installed = (service) => ({ services: [...usual.services, service] });
const remove = (action, subject, name) => ({
  action,
  subject,
  text: `remove ${name}`,
  reason: `${name} is no longer wanted`,
});

testPlan(stale, [
  ['what is still wanted stays', {}, []],
  ['with no record, no file is known to be stale', { state: { placedFiles: undefined } }, []],
  [
    'a file that winnode placed earlier goes',
    placed('C:\\k\\old.exe'),
    [remove('remove-file', 'C:\\k\\old.exe', 'C:\\k\\old.exe')],
  ],
  ['a path in another case is the same file', placed(kubelet.toUpperCase()), []],
  [
    'a service that winnode made earlier goes',
    installed({ name: 'csi-proxy', managed: true }),
    [remove('remove-service', 'csi-proxy', 'service csi-proxy')],
  ],
  ["somebody else's service stays", installed({ name: 'kube-proxy', managed: false }), []],
]);
