import { WinnodeError } from '@winnode/core';
import { inspectCertificates } from '@winnode/kubeconfig';
import { errorCatalog as transferErrors, type TransferPlan } from '@winnode/transfer';
import { fleetError } from '../errors.js';
import type { HostRun } from '../hosts/host-run.js';
import type { NodeSession } from '../session/io.js';
import type { Found } from './found.js';
import type { NodeState } from './node-state.js';
import { refuseForeignNode, refuseWmcoNode } from './owner.js';

function claim({ claims }: NodeSession, { entry }: HostRun, key: string, sameness: string): void {
  const owner = claims.get(key) ?? entry.target;
  if (owner !== entry.target) throw fleetError('DUPLICATE_HOST', `${owner} and ${entry.target} ${sameness}.`);
  claims.set(key, owner);
}

export function refuseOtherCluster({ caKeyHashes, server }: NodeState, caPem: string): void {
  const clusterCas = inspectCertificates(caPem).map(({ publicKeyHash }) => publicKeyHash);
  if (caKeyHashes.length > 0 && !caKeyHashes.some((hash) => clusterCas.includes(hash))) {
    throw fleetError('ALREADY_JOINED', `The host's kubelet trusts another cluster, at ${server}.`);
  }
}

/** The copy would refuse it too, but only after a drain or a feature install had begun. */
export function refuseJunctions(plan: TransferPlan | undefined): void {
  const junction = plan?.folders.find(({ problems }) => problems.includes('junction'));
  if (!junction) return;
  const message = `${junction.path} is a junction or a link.`;
  throw new WinnodeError('UNSAFE_FOLDER', message, transferErrors.UNSAFE_FOLDER);
}

export function newHostName({ skippedSteps }: NodeSession, { entry }: HostRun): string | undefined {
  return skippedSteps.includes('features') ? undefined : entry.hostname;
}

/** hybrid-overlay-node knows its own Node by the host's name, so two hosts of one name rebuild each other's network. */
function refuseTwin(session: NodeSession, run: HostRun, { facts, nodeName }: Found): void {
  const hostName = (newHostName(session, run) ?? facts.hostName).toLowerCase();
  const twin = session.neighbours.overlayNodes?.find(
    ({ name, machineId }) => name !== nodeName && machineId.toLowerCase() === hostName,
  );
  const harm = "so each would break the other's pod network";
  if (twin) {
    throw fleetError('NODE_NAME_TAKEN', `The host of Node ${twin.name} is named ${hostName} too, ${harm}.`, {
      hint: 'Rename this host with --hostname, or delete that Node if its machine is gone.',
    });
  }
  claim(session, run, `host ${hostName}`, `are both named ${hostName}, ${harm}. Give one a hostname`);
}

/** What no --skip can waive, because going on would harm another node or cluster. */
export function refuseConflicts(session: NodeSession, run: HostRun, found: Found): void {
  const { facts, state, node, namesake, nodeName } = found;
  refuseWmcoNode(found, node);
  claim(session, run, `machine ${facts.systemUuid} ${facts.machineId}`, 'are the same machine');
  claim(session, run, `node ${nodeName}`, `would both be the node ${nodeName}`);

  refuseOtherCluster(state, session.info.caPem);
  const certifiedName = state.clientCertificate?.nodeName;
  if (certifiedName !== undefined && certifiedName !== nodeName) {
    throw fleetError(
      'ALREADY_JOINED',
      `The host has joined as ${certifiedName}, so it cannot be ${nodeName}.`,
    );
  }
  if (session.info.profile === 'openshift') refuseTwin(session, run, found);
  if (!namesake) return;
  refuseForeignNode(namesake);
  if (session.options.replace) return;
  throw fleetError(
    'NODE_NAME_TAKEN',
    `The Node ${nodeName} belongs to another machine: its UUID is ${namesake.systemUuid || 'unknown'}, and this host's is ${facts.systemUuid}.`,
  );
}
