// A kubelet with an external cloud provider taints its Node, and only the cloud's controller lifts that.
import { isWinnodeError, type Cloud } from '@winnode/core';
import type { NodeSpec } from '@winnode/render';
import type { Course } from '../engine/step.js';
import type { Io } from '../session/io.js';
import type { Found } from '../survey/found.js';
import { waitFor } from './waiting.js';

type Want = Found & { cloud?: Cloud; spec?: NodeSpec };

const namingRules: Record<Cloud, string> = {
  aws: "AWS finds a Node by its instance's private DNS name or id.",
  gcp: "GCP finds a Node by its instance's name.",
  azure: "Azure finds a Node by its VM's name, and needs its cloud node manager to run on that node.",
  vsphere:
    "vSphere finds a Node by the guest's full host name, letter case included, and needs VMware Tools to report its address.",
};

function adviceFor({ cloud, spec }: Want): string {
  const manager = spec?.services.find(({ name }) => name === 'cloud-node-manager');
  if (cloud === 'azure' && spec?.profile === 'openshift' && !manager)
    return 'Add azure-cloud-node-manager.exe to the payload, as only that initialises a Node on Azure.';
  if (manager?.args?.includes(`--kubeconfig=${spec?.paths.kubeconfig}`))
    return "Set cloudKubeconfig: the cloud node manager has only the kubelet's rights, which cannot remove a taint.";
  const log = manager ? `${manager.logFile} on the host` : "the cloud controller's log";
  const next = `Read ${log}. To change the name, run winnode reset first. If the cluster runs no cloud controller, set cloud: none.`;
  return cloud ? `${namingRules[cloud]} ${next}` : next;
}

/** Gives a wait that timed out the cloud's side of it. GCP and Azure delete a NotReady Node whose VM they cannot find. */
export function explainingCloud(want: Want, waiting: Promise<void>): Promise<void> {
  return waiting.catch((error: unknown) => {
    if (!isWinnodeError(error, 'NODE_WAIT_TIMEOUT')) throw error;
    if (error.details?.awaitsCloud) throw error.withHint(adviceFor(want));
    if (!want.cloud || error.details?.registered) throw error;
    throw error.withHint(`The cloud may have deleted the Node. ${adviceFor(want)}`);
  });
}

export async function waitForCloud(io: Io, work: { want: Want; course: Course }): Promise<void> {
  if (!work.course.node?.awaitsCloud) return;
  const goal = { until: 'registered', knownToCloud: true } as const;
  await explainingCloud(work.want, waitFor(io, work, 'wait for the cloud', goal));
}
