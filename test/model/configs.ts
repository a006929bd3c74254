// What a user may put in winnode.yaml.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const payloads = {
  old: { kubernetes: 'v1.34.1', containerd: '1.7.27' },
  new: { kubernetes: 'v1.34.2', containerd: '1.7.27' },
  newRuntime: { kubernetes: 'v1.34.2', containerd: '1.7.28' },
  neverReady: { kubernetes: 'v1.34.3', containerd: '1.7.28' },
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

/** Each program is a line of JSON, so that a whole node travels inside one call. */
export function writePayloads(folder: string) {
  for (const [payload, components] of Object.entries(payloads)) {
    const { kubernetes, containerd } = components;
    const programs = {
      'kubelet.exe': { version: kubernetes, neverReady: payload === 'neverReady' },
      'kube-log-runner.exe': { version: kubernetes },
      'containerd.exe': { version: containerd },
      'containerd-shim-runhcs-v1.exe': { version: containerd },
    };
    mkdirSync(join(folder, payload));
    const files = Object.entries(programs).map(([name, program]) => {
      const text = JSON.stringify({ name, ...program });
      writeFileSync(join(folder, payload, name), text);
      return [name, { sha256: createHash('sha256').update(text).digest('hex'), size: text.length }];
    });
    const lock = { version: 1, components, files: Object.fromEntries(files) };
    writeFileSync(join(folder, payload, 'payload.lock.json'), JSON.stringify(lock));
  }
}
