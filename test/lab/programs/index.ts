// The programs that a lab host's services run in place of the real Windows ones.
import type { FaultDescription, ProgramLoader, StandInProgram } from '../contract.js';
import { azureCloudNodeManager } from './azure-cloud-node-manager.js';
import { containerd } from './containerd.js';
import { ctr } from './ctr.js';
import { readExeLabel } from './exe.js';
import { flanneld } from './flanneld.js';
import { hybridOverlayNode } from './hybrid-overlay-node.js';
import { kubeLogRunner } from './kube-log-runner.js';
import { kubeProxy } from './kube-proxy.js';
import { runKubelet } from './kubelet/index.js';
import { csiProxy, plainService, windowsExporter } from './optional-services.js';
import { probe } from './probe.js';

export { makeExe } from './exe.js';
export { makeImageArchive } from './images.js';
export { makePayload, type PayloadOptions } from './payload.js';

export const programFaults: FaultDescription[] = [
  { name: 'no-cni', summary: 'A kubeadm cluster has no Windows network plugin, so its nodes stay NotReady' },
  {
    name: 'broken-cluster-dns',
    summary: 'Pods cannot resolve cluster names, so one that runs to an end fails',
  },
  { name: 'broken-cluster-ip', summary: 'Pods cannot reach a ClusterIP, so one that runs to an end fails' },
  { name: 'image-pull-fails', summary: 'No registry answers, so pods start only from imported images' },
  {
    name: 'source-vip-changes',
    summary: 'HNS forgets its endpoints at each boot and gives out other addresses',
  },
  { name: 'hns-flaky', summary: 'After a network is made or removed, the first HNS call of each kind fails' },
  { name: 'slow-containerd', summary: 'containerd runs for 3 s before it has recovered its pods' },
  { name: 'kubelet-dies', summary: 'The kubelet panics just after it starts' },
];

/** For exes that only containerd or the kubelet should start. */
const notACommand: StandInProgram = async (process) => {
  process.stderr(`${process.exe} ${process.version} is a plugin and cannot be run by itself\n`);
  return 1;
};

const programs: Record<string, StandInProgram> = {
  containerd,
  ctr,
  flanneld,
  probe,
  'plain-service': plainService,
  'kube-log-runner': kubeLogRunner,
  'kube-proxy': kubeProxy,
  'hybrid-overlay-node': hybridOverlayNode,
  windows_exporter: windowsExporter,
  'csi-proxy': csiProxy,
  'azure-cloud-node-manager': azureCloudNodeManager,
  'containerd-shim-runhcs-v1': notACommand,
  'ecr-credential-provider': notACommand,
  flannel: notACommand,
  'host-local': notACommand,
  'win-bridge': notACommand,
  'win-overlay': notACommand,
};

export const loadProgram: ProgramLoader = (bytes) => {
  const label = readExeLabel(bytes);
  if (!label) return undefined;
  const program: StandInProgram | undefined =
    label.program === 'kubelet' ? (process) => runKubelet(process, label.broken) : programs[label.program];
  return program && { program, version: label.version };
};
