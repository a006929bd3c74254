// The plans of the steps that prepare Windows and containerd.
import { X509Certificate } from 'node:crypto';
import { sha256 } from '@winnode/core';
import { createAuthority } from '../../../../test/lab/cluster/pki.js';
import { stillToDo, testPlan } from '../../../../test/support/wanted-node.js';
import { features } from './features.js';
import { images } from './images.js';
import { trust } from './trust.js';

const containers = (state, more) => ({ features: { features: [{ name: 'Containers', state }], ...more } });
const install = { action: 'install', subject: 'Containers', text: 'install the Containers feature' };
const rename = { action: 'rename', subject: 'win-2', text: 'rename the host from WIN-1 to win-2' };
const rebootFor = (why) => ({
  action: 'reboot',
  subject: 'win-1',
  text: `reboot for ${why}`,
  reason: `still to do: reboot (${why})`,
  disrupts: true,
});

testPlan(features, [
  ['a prepared host needs nothing', {}, []],
  [
    'a missing feature takes a reboot, which drains',
    containers('Available'),
    [install, rebootFor('the Containers feature')],
  ],
  [
    'a pending one takes only the reboot',
    containers('InstallPending'),
    [rebootFor('the Containers feature')],
  ],
  [
    'a new name shares the reboot',
    { ...containers('Available'), entry: { hostname: 'win-2' } },
    [install, rename, rebootFor('the Containers feature and the host name win-2')],
  ],
  ['a name in another case is the same name', { entry: { hostname: 'win-1' } }, []],
  [
    'sshd is made to come back from the reboot',
    containers('InstallPending', { sshdStart: 'demand' }),
    [
      { action: 'enable', subject: 'sshd', text: 'make sshd start at boot' },
      rebootFor('the Containers feature'),
    ],
  ],
  ['with no reboot, sshd is left alone', { features: { sshdStart: 'demand' } }, []],
  ['a reboot that something else asked for is not made', { features: { pendingReboot: ['servicing'] } }, []],
]);

const { cert } = createAuthority('corp');
const thumbprint = new X509Certificate(cert).fingerprint.replaceAll(':', '');
const wantsCa = { settings: { trustedCas: [cert] } };
const importCa = stillToDo('import', thumbprint, 'Trust the CA CN=corp.');
const store = (present, imported) => ({ found: { present, imported } });

testPlan(trust, [
  ['a missing CA is imported', { ...wantsCa, ...store([], []) }, [importCa]],
  ['one that the host trusts by itself is not', { ...wantsCa, ...store([thumbprint], []) }, []],
  ['one that winnode imported stays', { ...wantsCa, ...store([thumbprint], [thumbprint]) }, []],
  ['one that somebody removed is imported again', { ...wantsCa, ...store([], [thumbprint]) }, [importCa]],
  [
    'one that is given in two spellings is imported once',
    { settings: { trustedCas: [cert, `${cert}\n`] }, ...store([], []) },
    [importCa],
  ],
  [
    'one that winnode imported and the config dropped is removed',
    store([], [thumbprint]),
    [stillToDo('remove', thumbprint, `Remove the CA ${thumbprint}, which winnode imported.`)],
  ],
]);

const archives = ['images/a.tar', 'images/b.tar'];
const [hashOfA, hashOfB] = archives.map((name) => sha256(name));
const importOf = (path) => stillToDo('import', path, `Import the images in ${path}.`);

testPlan(images, [
  [
    'each new archive is imported',
    { archives, found: [] },
    [importOf('C:\\k\\images\\a.tar'), importOf('C:\\k\\images\\b.tar')],
  ],
  ['imported ones need nothing', { archives, found: [hashOfB, hashOfA] }, []],
  [
    'an archive is known by its content',
    { archives, found: [hashOfA, sha256('an older b.tar')] },
    [importOf('C:\\k\\images\\b.tar')],
  ],
  ['the images of a dropped archive stay', { found: [hashOfA] }, []],
]);
