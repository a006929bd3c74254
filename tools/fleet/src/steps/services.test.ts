import { expect, test } from '@jest/globals';
import { phases } from '@winnode/render';
import { certificateAged, freshHost, wantedNode } from '../../../../test/support/wanted-node.js';
import { inspectionOf } from '../../../service/src/inspect.js';
import { fingerprintOf, hashesByPath, wantedService } from '../../../service/src/wanted.js';
import { layOut } from '../../../transfer/src/layout.js';
import { files } from './files.js';
import { services } from './services.js';

function dependentsOf(name, all) {
  const direct = all.filter(({ dependsOn }) => dependsOn.includes(name));
  return [...new Set(direct.flatMap((each) => [...dependentsOf(each.name, all), each.name]))];
}

/** The service as winnode leaves it. */
function running(definition, { spec, fileHashes }) {
  const wanted = wantedService(definition);
  const { resetSeconds, actions } = wanted.recovery;
  const words = [
    resetSeconds,
    0,
    0,
    actions.length,
    20,
    ...actions.flatMap(({ type, delayMs }) => [type, delayMs]),
  ];
  return {
    ...wanted,
    state: 'Running',
    start: 2,
    failureActions: Buffer.from(Uint32Array.from(words).buffer).toString('hex'),
    failureFlag: true,
    runningDependents: dependentsOf(definition.name, spec.services),
    startedWith: fingerprintOf(wanted, hashesByPath(fileHashes)),
  };
}

/** The changes of all phases. `drift` is by service, and `file` is the action and the name of an earlier change. */
function plan({ drift = {}, file, earlier = [], joinedWith, ...differences }) {
  const joined = wantedNode({ ...differences, ...joinedWith });
  const want = wantedNode({ ...differences, state: joined.state });
  const records = joined.spec.services.map((definition) => {
    const { name, allowPorts } = definition;
    const exists = want.services.some((each) => each.name === name);
    return {
      name,
      installed: exists ? { ...running(definition, joined), ...drift[name] } : null,
      firewall: exists ? { allows: true, ports: allowPorts.map(String) } : null,
    };
  });
  const inspection = inspectionOf({
    services: records,
    files: Object.entries(joined.fileHashes).map(([path, sha256]) => ({ path, sha256 })),
  });
  const written = file && want.spec.files.find(({ path }) => path.endsWith(`\\${file[1]}`)).path;
  const before = file ? [{ step: 'files', action: file[0], subject: written }] : earlier;
  return phases.flatMap((phase) => services(phase).plan(want, inspection, before));
}

const openshift = { profile: 'openshift' };
const change = (action, subject, why, fields) => ({
  action,
  subject,
  text: `${action} the service ${subject}${why ? ` (${why})` : ''}`,
  ...fields,
});
const create = (name) => change('create', name, '', { reason: `service ${name} is missing`, fault: true });
const restartKubelet = change('restart', 'kubelet', 'restart required', { interrupts: true });
const labelled = ['add     --node-labels=team=a'];
const overdue = { state: { clientCertificate: certificateAged(95) } };

test.each([
  ['running services need nothing', {}, []],
  ["nor do OpenShift's", openshift, []],
  [
    'a new label restarts nothing, not even on OpenShift',
    { ...openshift, settings: { labels: { team: 'a' } }, joinedWith: { settings: {} } },
    [
      change('update', 'kubelet', 'command line', {
        reason: 'service kubelet is altered: commandLine',
        details: [
          expect.stringMatching(/^change {2}--node-labels=/),
          expect.stringMatching(/^ +to .*team=a/),
        ],
      }),
    ],
  ],
  [
    'nor does a new taint',
    { settings: { taints: [] }, joinedWith: { settings: {} }, file: ['amend', 'kubelet.conf'] },
    [change('update', 'kubelet', 'the record of its start')],
  ],
  [
    'a new label does not hide a restart that is owed',
    {
      settings: { labels: { team: 'a' } },
      joinedWith: { settings: {} },
      drift: { kubelet: { startedWith: 'owed' } },
    },
    [
      change('restart', 'kubelet', 'command line', {
        reason: 'service kubelet is altered: commandLine',
        details: labelled,
        interrupts: true,
      }),
    ],
  ],
  [
    'nor another flag',
    { settings: { labels: { team: 'a' }, kubeletArgs: ['--v=4'] }, joinedWith: { settings: {} } },
    [
      change('restart', 'kubelet', 'command line', {
        reason: 'service kubelet is altered: commandLine',
        details: [...labelled, 'add     --v=4'],
        interrupts: true,
      }),
    ],
  ],
  [
    'an interrupted change is finished with a restart, for a report that is known to be new',
    { earlier: [{ step: 'files', action: 'finish', interrupts: true }] },
    [restartKubelet],
  ],
  ['a missing service is a fault', freshHost, [create('containerd'), create('kubelet')]],
  [
    'a stopped service is a fault, and starting it takes no slot',
    { drift: { containerd: { state: 'Stopped' } } },
    [change('start', 'containerd', 'not running', { fault: true })],
  ],
  [
    'a setting that needs no restart takes no slot',
    { drift: { containerd: { start: 3 } } },
    [change('update', 'containerd', 'start type', { reason: 'service containerd is altered: start' })],
  ],
  [
    'an altered command line is named',
    { drift: { kubelet: { commandLine: 'C:\\k\\other.exe' } } },
    [
      change('restart', 'kubelet', 'command line', {
        reason: 'service kubelet is altered: commandLine',
        details: expect.arrayContaining(['change  C:\\k\\other.exe', 'add     --windows-service']),
        interrupts: true,
      }),
    ],
  ],
  [
    'a restart that an interrupted run owes has a reason of its own',
    { drift: { kubelet: { startedWith: 'owed' } } },
    [
      change('restart', 'kubelet', 'its files or settings changed since it started', {
        reason: 'service kubelet needs a restart',
        interrupts: true,
      }),
    ],
  ],
  [
    'a restart that follows from a new file has none',
    { file: ['replace', 'kubelet.conf'] },
    [restartKubelet],
  ],
  ['a file that was missing restarts its reader too', { file: ['create', 'kubelet.conf'] }, [restartKubelet]],
  ['new permissions restart nothing', { file: ['protect', 'kubelet.conf'] }, []],
  ['the kubelet restarts to register a deleted Node', { node: null }, [restartKubelet]],
  [
    'the kubelet restarts to read new credentials',
    { earlier: [{ step: 'credentials', action: 'move' }] },
    [restartKubelet],
  ],
  ['it does not when old ones are removed', { earlier: [{ step: 'credentials', action: 'remove' }] }, []],
  ['the kubelet restarts to ask for an overdue certificate', overdue, [restartKubelet]],
  [
    'it does not when its request only waits for approval',
    { ...overdue, earlier: [{ step: 'approval', action: 'approve' }] },
    [],
  ],
])('%s', (_rule, differences, changes) => expect(plan(differences)).toEqual(changes));

test.each([
  ['kubeadm', 'kubelet', false],
  ['kubeadm', 'containerd', true],
  ['openshift', 'containerd', true],
  ['openshift', 'hybrid-overlay-node', true],
  ['openshift', 'kube-proxy', false],
  ['openshift', 'csi-proxy', false],
  ['openshift', 'windows_exporter', false],
])('on %s, a restart of %s takes a slot, and drains: %s', (profile, subject, drains) => {
  const changes = plan({ profile, drift: { [subject]: { startedWith: 'owed' } } });
  expect(changes).toMatchObject([{ action: 'restart', subject, interrupts: true }]);
  expect(changes[0].disrupts ?? false).toBe(drains);
});

test('on openshift, a restart of the kubelet drains, because the overlay depends on it', () => {
  const restart = (more) => plan({ ...openshift, drift: { kubelet: { startedWith: 'owed', ...more } } });
  expect(restart()).toMatchObject([
    { subject: 'kubelet', text: expect.stringMatching(/and with it .*hybrid-overlay-node/), disrupts: true },
  ]);
  expect(restart({ runningDependents: [] })[0].disrupts).toBeUndefined();
});

test('each service is planned once, and the phases keep their order', () => {
  const { services: wanted } = wantedNode(openshift).spec;
  const phaseOf = ({ subject }) => wanted.find(({ name }) => name === subject).phase;
  expect(plan({ ...openshift, ...freshHost }).map(phaseOf)).toEqual(wanted.map(({ phase }) => phase));
});

test.each([
  [1, 'update'],
  [2, 'restart'],
])(
  "with a record of version %i, a mirror's login that is new to containerd's config needs: %s",
  (version, action) => {
    const settings = {
      pullSecret: { 'm.test': btoa('a:b') },
      registries: [{ source: 'quay.io', mirrors: ['m.test'] }],
    };
    const { spec, state } = wantedNode({ settings });
    const want = { ...wantedNode({ settings }), state: { ...state, record: { ...state.record, version } } };
    const before = wantedNode();
    const found = {
      files: want.wantedFiles.map(({ path, sha256 }) => ({
        path,
        kind: 'file',
        sha256: path.endsWith('config.toml') ? before.fileHashes[path] : sha256,
      })),
      folders: layOut(want.wantedFiles, spec.folders).folders.map(({ path }) => ({ path, problems: [] })),
      leftovers: [],
    };
    const inspection = inspectionOf({
      services: spec.services.map((definition) => ({
        name: definition.name,
        installed: running(definition, before),
        firewall: { allows: true, ports: definition.allowPorts.map(String) },
      })),
      files: Object.entries(before.fileHashes).map(([path, sha256]) => ({ path, sha256 })),
    });
    const written = files.plan(want, found).map((each) => ({ step: 'files', ...each }));
    expect(written).toMatchObject([{ subject: expect.stringContaining('config.toml') }]);
    expect(services('join').plan(want, inspection, written)).toMatchObject([
      { subject: 'containerd', action },
    ]);
  },
);
