// The DaemonSets of Calico and of kube-proxy for Windows, cut down to what tells them apart.
import type { Json } from '../api-client.js';

export const calicoVersion = 'v3.31.0';

const calicoImage = (name: string): string => `quay.io/calico/${name}:${calicoVersion}`;
const variables = (values: Record<string, string | undefined>): object[] =>
  Object.entries(values).flatMap(([name, value]) => (value ? [{ name, value }] : []));

export const variableOf = (pod: Json, name: string): string | undefined =>
  pod.spec.containers[0].env?.find((entry: Json) => entry.name === name)?.value;

function daemonSet(namespace: string, name: string, os: 'linux' | 'windows', pod: object): object {
  const labels = { 'k8s-app': name };
  const hostProcess = { windowsOptions: { hostProcess: true, runAsUserName: 'NT AUTHORITY\\system' } };
  const spec = {
    hostNetwork: true,
    nodeSelector: { 'kubernetes.io/os': os },
    tolerations: [{ operator: 'Exists' }],
    ...(os === 'windows' && { securityContext: hostProcess }),
    ...pod,
  };
  return {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { namespace, name, labels },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

export const calicoNode = (env: Record<string, string | undefined>): object =>
  daemonSet('calico-system', 'calico-node', 'linux', {
    containers: [{ name: 'calico-node', image: calicoImage('node'), env: variables(env) }],
  });

export function calicoNodeWindows(env: Record<string, string | undefined>, windowsNodes: Json): object {
  const image = calicoImage('node-windows');
  return daemonSet('calico-system', 'calico-node-windows', 'windows', {
    initContainers: [
      { name: 'uninstall-calico', image },
      { name: 'install-cni', image: calicoImage('cni-windows') },
    ],
    containers: ['node', 'felix'].map((name) => ({ name, image, env: variables(env) })),
    volumes: [
      { name: 'cni-bin-dir', hostPath: { path: windowsNodes.cniBinDir, type: 'DirectoryOrCreate' } },
      { name: 'cni-net-dir', hostPath: { path: windowsNodes.cniConfigDir } },
    ],
  });
}

/** The one that SIG Windows publishes for Calico. */
export const kubeProxyWindows = (version: string): object =>
  daemonSet('kube-system', 'kube-proxy-windows', 'windows', {
    serviceAccountName: 'kube-proxy',
    containers: [{ name: 'kube-proxy', image: `sigwindowstools/kube-proxy:${version}-calico-hostprocess` }],
  });
