// Plugins that winnode does not set up.
import { runs, summarize, type DaemonSetSummary, type Survey } from './cluster/survey.js';
import type { Finding } from './plugin.js';

const choices =
  'Windows nodes need Calico from its operator or Flannel, which winnode sets up, or Antrea with its own Windows DaemonSet.';
const migrate =
  'Move Calico to its operator, which takes over a manifest install in place, then run `winnode network setup`.';

/** Canal runs Calico's image too, so it comes first. */
const known: { program: RegExp; name: string; plugin?: 'calico'; lack?: string; fix?: string }[] = [
  { program: /cilium/, name: 'Cilium' },
  { program: /canal/, name: 'Canal' },
  { program: /calico.node/, name: 'Calico from its manifest', plugin: 'calico', fix: migrate },
  { program: /weave-net|weave-kube/, name: 'Weave Net' },
  { program: /kube-router/, name: 'kube-router' },
  { program: /kindnet/, name: 'kindnet' },
  {
    program: /antrea/,
    name: 'Antrea',
    lack: 'runs on no Windows node',
    fix: "Apply Antrea's manifest for Windows.",
  },
  { program: /kube-ovn|ovnkube/, name: 'OVN', lack: 'runs on no Windows node' },
  { program: /aws-node|azure-cn/, name: "The cloud's own plugin", lack: 'runs on no Windows node' },
];

/** The DaemonSets that seem to give Windows nodes a network plugin and a kube-proxy. */
export function findWindowsAgents(windowsSets: readonly DaemonSetSummary[]): {
  plugin?: string;
  kubeProxy?: string;
} {
  const isPlugin = (set: DaemonSetSummary): boolean =>
    runs(set, /calico|flannel|antrea|ovn|azure|cilium|cni|sdn|overlay/i) &&
    !runs(set, /kube-proxy|csi|exporter/);
  return {
    plugin: windowsSets.find(isPlugin)?.name,
    kubeProxy: windowsSets.find((set) => runs(set, /kube-proxy|antrea/))?.name,
  };
}

export function examineOther({ daemonSets, windowsSets }: Survey): Finding {
  const sets = daemonSets.map(summarize);
  const match = known.find(({ program }) => sets.some((set) => runs(set, program)));
  const onWindows = findWindowsAgents(windowsSets).plugin;
  if (onWindows) return { plugin: match?.plugin ?? 'other', name: match?.name ?? onWindows };
  if (!match) {
    const problem = 'The cluster runs no network plugin that winnode knows.';
    return { plugin: 'none', name: 'None', obstacles: [{ problem, fix: choices }] };
  }
  const { name, plugin = 'other', lack = 'has no Windows side', fix = choices } = match;
  return { plugin, name, obstacles: [{ problem: `${name} ${lack}.`, fix }] };
}
