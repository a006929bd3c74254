// The pod network that a kubeadm cluster starts with.
import { setMaxListeners } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiClient, type Json } from '../api-client.js';
import type { ControlPlane } from '../control-plane.js';
import { applyManifests, namespace } from '../manifests.js';
import { issueCertificate } from '../pki.js';
import { waitFor } from '../wait.js';
import { installCalico, operatorApi } from './calico-objects.js';
import { runCalico } from './calico-operator.js';
import { windowsFolders } from './calico-rules.js';
import { find, type Control } from './control.js';
import { calicoNode, calicoNodeWindows, kubeProxyWindows } from './daemon-sets.js';
import { installFlannel, runFlannel, type FlannelBackend } from './flannel.js';
import { registerLinuxNode } from './linux-node.js';
import { wires, type Cni, type Wire } from './wire.js';

export interface PodNetworkOptions extends Omit<Wire, 'nodes'> {
  dir: string;
  version: string;
  faults: ReadonlySet<string>;
  flannelBackend: FlannelBackend;
}

/** Each plugin's stock config names this network, so its users give it to kubeadm. */
export const podCidrOf = (cni: Cni): string => (cni === 'calico' ? '192.168.0.0/16' : '10.244.0.0/16');

/** Only these have pods, and so need the controllers that make and collect them. */
export const runsPods = (cni: Cni): boolean => cni === 'calico' || cni === 'flannel';

function showWorkingCalico(api: ApiClient, { faults, version }: PodNetworkOptions): Promise<void> {
  const env = { CALICO_NETWORKING_BACKEND: 'vxlan' };
  const windows = faults.has('no-cni')
    ? []
    : [calicoNodeWindows(env, windowsFolders), kubeProxyWindows(version)];
  return applyManifests(api, [namespace('calico-system'), calicoNode(env), ...windows]);
}

async function hasSettled(control: Control): Promise<boolean> {
  if (control.wire.cni === 'flannel') {
    const path = '/apis/apps/v1/namespaces/kube-flannel/daemonsets/kube-flannel-ds';
    return (await find(control, path)).status.numberAvailable === 1;
  }
  const { status } = await find(control, `${operatorApi}/installations/default`);
  return status?.conditions.some(
    (condition: Json) => condition.type === 'Ready' && condition.status === 'True',
  );
}

/** Resolves, once the Linux side works, with the way to stop it. */
export async function setUpPodNetwork(
  plane: ControlPlane,
  options: PodNetworkOptions,
): Promise<() => Promise<void>> {
  const { cni, dir, faults, server } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const identity = issueCertificate(plane.ca, {
    commonName: cni,
    organizations: ['system:masters'],
    usage: 'client',
  });
  const api = new ApiClient({ server: plane.server, ca: plane.ca.cert, ...identity }, signal);
  const wire: Wire = { ...options, nodes: [] };
  const log = (error: unknown): void => appendFileSync(join(dir, 'pod-network.log'), `${String(error)}\n`);
  const control = { api, signal, wire, faults, log };

  let running: Promise<void> | undefined;
  const { port } = new URL(server);
  const stop = async (): Promise<void> => {
    wires.delete(port);
    stopping.abort();
    await running;
    api.close();
  };
  try {
    if (cni === 'ready') await showWorkingCalico(api, options);
    else wires.set(port, wire);
    if (!runsPods(cni)) return stop;
    await registerLinuxNode(control, options.version);
    await (cni === 'calico' ? installCalico(control) : installFlannel(control, options.flannelBackend));
    // A fault is for what the test does next, so the plugin first comes up without it.
    control.faults = new Set();
    running = cni === 'calico' ? runCalico(control) : runFlannel(control);
    await waitFor(`${cni} on the Linux node`, () => (plane.assertAlive(), hasSettled(control)));
    control.faults = faults;
    return stop;
  } catch (error) {
    await stop();
    throw error;
  }
}
