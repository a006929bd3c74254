import { describeRight } from '@winnode/cluster';
import { isWinnodeError } from '@winnode/core';
import { checkNodeName } from '@winnode/node';
import { error, ok, unchecked, warning, type Check, type Finding } from './check.js';

const networkPlugins = /calico|flannel|antrea|ovn|azure|cilium|cni|sdn|overlay/i;
const guideFix = 'The node can join first; see docs/kubeadm.md.';

function minorOf(version: string): number {
  return Number(/^v?1\.(\d+)/.exec(version)?.[1]);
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

function nameProblem(name: string): Finding | undefined {
  try {
    checkNodeName(name);
  } catch (problem) {
    if (!isWinnodeError(problem)) throw problem;
    return error(problem.message, `Choose one with --node-name. ${problem.hint}`);
  }
  // The kubelet copies its name into the label kubernetes.io/hostname.
  if (name.length > 63)
    return error(`${name} is longer than 63 characters.`, 'Choose a shorter one with --node-name.');
  return undefined;
}

function daemonSetCheck(name: string, what: string, fits: (text: string) => boolean): Check {
  return {
    name,
    summary: `The cluster runs ${what} on Windows nodes`,
    run({ cluster, networkFromCluster = true }) {
      if (!networkFromCluster) return ok(`winnode installs ${what} on the host.`);
      if (!cluster) return undefined;
      if (!cluster.windowsDaemonSets) return unchecked('this credential may not list DaemonSets');
      const found = cluster.windowsDaemonSets.find((set) =>
        fits([set.name.replace(/.*\//, ''), ...set.images].join(' ')),
      );
      if (found) return ok(`The DaemonSet ${found.name} runs on Windows nodes.`);
      return warning(`No DaemonSet seems to run ${what} on Windows nodes.`, guideFix);
    },
  };
}

export const clusterChecks: readonly Check[] = [
  {
    name: 'node-name',
    summary: "The node's name is valid and belongs to no other machine",
    run({ nodeName, node, facts, replace }) {
      if (nodeName === undefined) return undefined;
      const problem = nameProblem(nodeName);
      if (problem || !node) return problem ?? ok(`${nodeName} is a valid name.`);
      const another = 'Choose another name with --node-name';
      if (node.managedByWmco) {
        return error(
          `WMCO manages Node ${nodeName}, so winnode leaves it alone.`,
          'Let WMCO deconfigure it first.',
        );
      }
      if (node.operatingSystem && node.operatingSystem !== 'windows') {
        return error(`Node ${nodeName} exists and runs ${node.operatingSystem}.`, `${another}.`);
      }
      if (!facts) return undefined;
      if (!node.systemUuid) return ok(`Node ${nodeName} exists, and names no machine.`);
      if (node.systemUuid.toLowerCase() === facts.systemUuid.toLowerCase())
        return ok(`Node ${nodeName} is this host's.`);
      if (replace) return ok(`Node ${nodeName} is another machine's, and will be replaced.`);
      return error(
        `Node ${nodeName} belongs to another machine, whose UUID is ${node.systemUuid}.`,
        `${another}, or pass --replace if this VM is its rebuild.`,
      );
    },
  },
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
  daemonSetCheck(
    'network-plugin',
    'a network plugin',
    (text) => networkPlugins.test(text) && !/kube-proxy|csi|exporter/.test(text),
  ),
  daemonSetCheck('kube-proxy', 'kube-proxy', (text) => /kube-proxy|antrea/.test(text)),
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
