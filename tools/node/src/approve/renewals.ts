import type { Cluster, KubeNode } from '@winnode/cluster';
import { isWinnodeError, sleep, type ChangeOptions } from '@winnode/core';
import { quoted } from '../names.js';
import { summarizeNode } from '../summary.js';
import { joinRecordLabel, readJoinRecord } from './join-record.js';
import { decideAll, describeDecision, listRequests, stateOf, type Decision } from './requests.js';
import { nodeNameIn, refusalOf } from './rules.js';

export interface RenewalResult {
  changed: boolean;
  decisions: Decision[];
}

/** Approves what winnode's own nodes ask for with their current certificates, against their join records. */
export async function approveRenewals(cluster: Cluster, options: ChangeOptions = {}): Promise<RenewalResult> {
  const { signal } = options;
  const requests = await listRequests(cluster, signal);
  if (!requests.some((csr) => stateOf(csr) === 'pending')) return { changed: false, decisions: [] };
  const stored = await cluster.list<KubeNode>('/api/v1/nodes', {
    signal,
    query: { labelSelector: joinRecordLabel },
  });
  const nodes = stored.map(summarizeNode);
  const decisions = await decideAll(
    cluster,
    requests,
    (csr, content) => {
      const name = nodeNameIn(content);
      if (name === undefined) return "it does not ask for a node's certificate";
      const node = nodes.find((candidate) => candidate.name === name);
      if (!node) return `${quoted(name)} is not a node that winnode joined`;
      const record = readJoinRecord(node);
      if (!record) return `the join record of ${name} is of an unknown version`;
      const noBootstrap = `a renewal comes from the node itself (to rejoin ${name}, run bootstrap again)`;
      return refusalOf(csr.spec, content, { name, addressKeys: record.addresses, noBootstrap });
    },
    options,
  );
  return { changed: decisions.some(({ approved }) => approved), decisions };
}

/** Approves renewals until the signal aborts, and gives how many. It logs each decision once and outlasts outages. */
export async function watchRenewals(
  cluster: Cluster,
  options: ChangeOptions & { signal: AbortSignal; intervalMs?: number },
): Promise<{ approved: number }> {
  const { signal, logger, intervalMs = 2000 } = options;
  let told: string[] = [];
  let approved = 0;
  while (!signal.aborted) {
    try {
      const { decisions } = await approveRenewals(cluster, options);
      for (const decision of decisions.filter((each) => !told.includes(describeDecision(each)))) {
        logger?.info(describeDecision(decision));
        if (decision.approved) approved++;
      }
      told = decisions.map(describeDecision);
    } catch (error) {
      if (signal.aborted) break;
      if (!isWinnodeError(error, 'API_UNREACHABLE')) throw error;
      logger?.warn(error.message);
    }
    await sleep(intervalMs, signal).catch(() => undefined);
  }
  return { approved };
}
