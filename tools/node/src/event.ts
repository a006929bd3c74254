import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { Cluster, KubeNode } from '@winnode/cluster';
import { messageOf, printable, raceAbort, redact, withDeadline, type OperationOptions } from '@winnode/core';
import { fieldManager, nodePath } from './summary.js';

export interface NodeEvent extends Pick<OperationOptions, 'logger' | 'signal'> {
  /** One word in UpperCamelCase, such as `Cordoned`. */
  reason: string;
  message: string;
  /** The default is `Normal`. */
  type?: 'Normal' | 'Warning';
}

const timeoutMs = 2000;
const maxMessageLength = 1024;
// Leaves room for the suffix within the 253 characters of an object's name.
const maxPrefixLength = 230;

async function post(cluster: Cluster, name: string, event: NodeEvent, signal: AbortSignal): Promise<void> {
  const { reason, message, type = 'Normal' } = event;
  const request = { signal, outageMs: timeoutMs };
  // `kubectl describe node` finds events by UID. The kubelet gives the name as the UID, so that is found too.
  const node = await cluster.get<KubeNode>(nodePath(name), request).catch(() => undefined);
  const now = new Date().toISOString().replace(/\.\d+/, '');
  const prefix = name.slice(0, maxPrefixLength).replace(/[.-]+$/, '');
  const body = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: {
      namespace: 'default',
      name: `${prefix}.${Date.now().toString(16)}${randomBytes(4).toString('hex')}`,
    },
    involvedObject: { apiVersion: 'v1', kind: 'Node', name, uid: node?.metadata?.uid ?? name },
    type,
    reason,
    message: printable(redact(message)).slice(0, maxMessageLength),
    source: { component: fieldManager },
    reportingComponent: fieldManager,
    reportingInstance: hostname(),
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  await cluster.create('/api/v1/namespaces/default/events', body, request);
}

/** Leaves an Event on a Node. An Event is only a note, so this never throws, and gives up after two seconds. */
export async function recordNodeEvent(cluster: Cluster, nodeName: string, event: NodeEvent): Promise<void> {
  try {
    await withDeadline({ timeoutMs, what: 'The request', signal: event.signal }, (signal) =>
      raceAbort(post(cluster, nodeName, event, signal), signal),
    );
  } catch (error) {
    event.logger?.debug(`Left no ${event.reason} Event on Node ${nodeName}. ${messageOf(error)}`);
  }
}
