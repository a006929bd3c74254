import { describeRight } from '@winnode/cluster';
import { findWindowsAgents } from '@winnode/network';
import coerce from 'semver/functions/coerce.js';
import { error, ok, unchecked, warning, type Check, type Finding } from './check.js';

function minorOf(version: string): number {
  const release = coerce(version);
  return release?.major === 1 ? release.minor : NaN;
}

function judgeVersions(kubelet: string, server: string): Finding {
  const behind = minorOf(server) - minorOf(kubelet);
  const found = `The payload's kubelet is ${kubelet} and the API server is ${server}`;
  const fix = `Use a payload for Kubernetes 1.${minorOf(server)}, which \`winnode payload fetch\` builds.`;
  // Kubernetes' skew policy allows two minor versions for a kubelet before 1.25, and three since.
  const allowed = minorOf(kubelet) < 25 ? 2 : 3;
  if (Number.isNaN(behind)) return warning(`${found}, which cannot be compared.`, 'Compare them by hand.');
  if (behind < 0) return error(`${found}. A kubelet may not be newer.`, fix);
  if (behind > allowed)
    return error(`${found}. A kubelet may be at most ${allowed} minor versions older.`, fix);
  return ok(`${found}.`);
}

function networkCheck(name: string, what: string, part: 'plugin' | 'kubeProxy'): Check {
  return {
    name,
    summary: `Windows nodes get ${what}`,
    run({ cluster, networkFromCluster = true }) {
      if (!networkFromCluster) return ok(`winnode installs ${what} on the host.`);
      if (!cluster) return undefined;
      const { network, windowsDaemonSets } = cluster;
      if (!windowsDaemonSets) return unchecked('this credential may not list DaemonSets');
      const problems = network?.problemsOf[part] ?? [];
      if (problems.length > 0) return warning(problems.join(' '), network?.fix ?? '');
      const found = findWindowsAgents(windowsDaemonSets)[part];
      if (found) return ok(`The DaemonSet ${found} runs on Windows nodes.`);
      if (network) return ok(`${network.name} is set up, so Windows nodes get ${what}.`);
      return warning(`No DaemonSet seems to run ${what} on Windows nodes.`, 'Run `winnode network status`.');
    },
  };
}

export const clusterChecks: readonly Check[] = [
  {
    name: 'version-skew',
    summary: "The payload's kubelet fits the API server's version",
    run({ cluster, kubeletVersion }) {
      if (!cluster || kubeletVersion === undefined) return undefined;
      if (cluster.version === undefined)
        return unchecked("this credential may not read the API server's version");
      return judgeVersions(kubeletVersion, cluster.version);
    },
  },
  networkCheck('network-plugin', 'a network plugin', 'plugin'),
  networkCheck('kube-proxy', 'kube-proxy', 'kubeProxy'),
  {
    name: 'rbac',
    summary: 'The credential has the rights that the run needs',
    run({ cluster }) {
      if (!cluster) return undefined;
      if (!cluster.missingRights) return unchecked('this credential may not ask what it may do');
      if (cluster.missingRights.length === 0) return ok('The credential has the rights that it needs.');
      return error(
        `The credential may not ${cluster.missingRights.map(describeRight).join(', or ')}.`,
        'Grant those rights, or use a kubeconfig that has them.',
      );
    },
  },
];
