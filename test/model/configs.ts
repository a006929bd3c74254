// What a user may put in winnode.yaml.
import { join } from 'node:path';
import { writePayload } from '../../tools/testing/src/payload.js';

export const payloads = {
  old: { kubernetes: 'v1.34.1', containerd: '1.7.27' },
  new: { kubernetes: 'v1.34.2', containerd: '1.7.27' },
  newRuntime: { kubernetes: 'v1.34.2', containerd: '1.7.28' },
  neverReady: { kubernetes: 'v1.34.3', containerd: '1.7.28', neverReady: true },
};

export interface Config {
  payload: keyof typeof payloads;
  kubelet?: { maxPods: number };
  kubeletArgs?: string[];
  sandboxImage?: string;
  labels?: Record<string, string>;
}

export const firstConfig: Config = { payload: 'old' };

export const goodChanges: Partial<Config>[] = [
  { kubelet: { maxPods: 60 } },
  { kubelet: { maxPods: 80 } },
  { kubeletArgs: ['--v=4'] },
  { sandboxImage: 'registry.example.com/pause:3.10' },
  { labels: { team: 'red', 'node-role.kubernetes.io/worker': '' } },
  { labels: { team: 'blue' } },
  { payload: 'old' },
  { payload: 'new' },
  { payload: 'newRuntime' },
];

export const badChanges: Partial<Config>[] = [
  { kubeletArgs: ['--node-lables=a=b'] },
  { payload: 'neverReady' },
];

export function writePayloads(folder: string) {
  for (const [name, payload] of Object.entries(payloads)) writePayload(join(folder, name), payload);
}
