import { createCipheriv, createHash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { flannelVersion } from '../cluster/pod-network/flannel.js';
import type { Cni } from '../cluster/pod-network/wire.js';
import { makeExe, type Breakage } from './exe.js';

export interface PayloadOptions {
  profile: 'kubeadm' | 'openshift';
  /** On kubeadm, adds what a node of this pod network needs. */
  cni?: Cni;
  kubernetesVersion?: string;
  flannelVersion?: string;
  containerdVersion?: string;
  /** File names to leave out of the folder and its lock. */
  omit?: readonly string[];
  /** A kubelet that starts and never gets its Node healthy, or that dies. */
  broken?: Breakage;
}

/** Gives the kubelet enough size to meet a full disk or a cut upload. It is fixed by the version and does not compress. */
function ballast(version: string): Buffer {
  const key = createHash('sha256').update(version).digest();
  return createCipheriv('aes-256-ctr', key, Buffer.alloc(16)).update(Buffer.alloc(1 << 20));
}

export async function makePayload(dir: string, options: PayloadOptions): Promise<string> {
  const { kubernetesVersion: kubernetes = 'v1.34.3', containerdVersion: containerd = '1.7.27' } = options;
  const plugins = { 'host-local': '1.7.1', 'win-bridge': '1.7.1', 'win-overlay': '1.7.1' };
  const versions = {
    kubelet: kubernetes,
    'kube-log-runner': kubernetes,
    containerd,
    'containerd-shim-runhcs-v1': containerd,
    ctr: containerd,
    ...(options.profile === 'openshift' && {
      'kube-proxy': kubernetes,
      'hybrid-overlay-node': '1.1.0',
      ...plugins,
      windows_exporter: '0.31.3',
      'csi-proxy': '1.2.1',
    }),
    ...(options.cni === 'calico' && { 'kube-proxy': kubernetes }),
    ...(options.cni === 'flannel' && {
      'kube-proxy': kubernetes,
      flanneld: options.flannelVersion ?? flannelVersion,
      flannel: '1.9.1-flannel3',
      ...plugins,
    }),
  };
  await mkdir(dir, { recursive: true });
  const files: Record<string, { sha256: string; size: number }> = {};
  for (const [program, version] of Object.entries(versions)) {
    const name = `${program}.exe`;
    if (options.omit?.includes(name)) continue;
    const bytes =
      program === 'kubelet'
        ? Buffer.concat([makeExe(program, version, options), ballast(version)])
        : makeExe(program, version);
    await writeFile(join(dir, name), bytes);
    files[name] = { sha256: createHash('sha256').update(bytes).digest('hex'), size: bytes.length };
  }
  const lock = { version: 1, components: { kubernetes, containerd }, files };
  await writeFile(join(dir, 'payload.lock.json'), `${JSON.stringify(lock, null, 2)}\n`);
  return dir;
}
