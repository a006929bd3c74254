import type { OperationOptions } from '@winnode/core';
import type { PayloadLock } from './lock-file.js';

export interface PayloadFile {
  /** As the lock has it: `kubelet.exe`, `images/pause.tar`. */
  name: string;
  path: string;
  sha256: string;
  size: number;
}

export interface Payload {
  dir: string;
  components: PayloadLock['components'];
  files: PayloadFile[];
}

export interface PayloadOptions extends OperationOptions {
  /** Where packed files are unpacked. The default is `payloadCacheDir()`. */
  cacheDir?: string;
}

/** The image that holds a pod's network. An OpenShift payload gets WMCO's, which disconnected clusters mirror. */
export function defaultSandboxImage(payload: Payload): string {
  return findPayloadFile(payload, 'hybrid-overlay-node.exe')
    ? 'mcr.microsoft.com/oss/kubernetes/pause:3.9'
    : 'registry.k8s.io/pause:3.10.2';
}

export function findPayloadFile(payload: Payload, name: string): PayloadFile | undefined {
  return payload.files.find((file) => file.name.toLowerCase() === name.toLowerCase());
}

export function isImageArchive(name: string): boolean {
  return /^images\//i.test(name);
}
