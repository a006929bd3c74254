import { expect, test } from '@jest/globals';
import { pickLog } from './find.js';

const log = (name: string, folder = name) => ({
  name,
  path: `C:\\var\\log\\${folder}\\${folder}.log`,
  exists: true,
});
const logs = [
  log('kubelet'),
  log('kube-proxy'),
  log('hybrid-overlay-node', 'hybrid-overlay'),
  log('hybrid-overlay'),
];

test.each([
  ['Kubelet', 'kubelet'],
  ['overlay', 'hybrid-overlay-node'],
  ['hybrid-overlay', 'hybrid-overlay'],
])('%s is the log of %s', (name, found) => expect(pickLog(logs, name).name).toBe(found));

test.each(['kube', 'flanneld'])('%s gives the list, with each log once', (name) => {
  const details = { services: ['hybrid-overlay-node', 'kube-proxy', 'kubelet'] };
  expect(() => pickLog(logs, name)).toThrow(expect.objectContaining({ code: 'LOG_NOT_FOUND', details }));
});
