import { expect, test } from '@jest/globals';
import { likelyCauses } from './causes.js';

test('what brings the rest about comes first, wherever it stands in a log', () => {
  const text = ['dial tcp: i/o timeout', 'x509: unknown authority', 'unknown flag: --x', 'i/o timeout'].join(
    '\n',
  );
  const causes = likelyCauses({
    features: {
      features: [{ name: 'Containers', state: 'Installed' }],
      pendingReboot: ['windows-update', 'file-renames'],
    },
    services: [{ name: 'kubelet', state: 'Stopped', exitCode: 1 }],
    logs: [{ path: 'kubelet.log', text }],
    node: { ready: false, notReadyReason: 'no status', conditions: [], cordoned: true },
  });
  expect(causes).toEqual([
    'A service rejects its flags or config. In kubelet.log: unknown flag: --x',
    'The service kubelet is Stopped, with exit code 1.',
    'A certificate is not trusted. In kubelet.log: x509: unknown authority',
    'A server is out of reach. In kubelet.log: i/o timeout',
    'The Node is not Ready: no status',
    'The Node is cordoned.',
    'Windows is waiting for a reboot (windows-update).',
  ]);
});

test('a line counts for its most exact sign alone', () => {
  const text = 'x509: certificate has expired or is not yet valid';
  expect(likelyCauses({ logs: [{ path: 'a', text }] })).toEqual([
    expect.stringMatching(/^A certificate has expired/),
  ]);
});
