// A TigeraStatus, as the operator's status manager writes it.
import type { Json } from '../api-client.js';
import { operatorApi } from './calico-objects.js';
import { find, timestamp, type Control } from './control.js';

export interface Degraded {
  reason: string;
  message: string;
}

export interface Report {
  degraded?: Degraded | undefined;
  progressing?: string | undefined;
  /** Only the Linux side's controller notes it. */
  observedGeneration?: number;
}

export function rolloutMessage({ metadata, status }: Json): string | undefined {
  const {
    desiredNumberScheduled: desired,
    updatedNumberScheduled: updated = 0,
    observedGeneration = 0,
  } = status;
  const name = `DaemonSet "${metadata.namespace}/${metadata.name}"`;
  if (updated < desired) return `${name} update is rolling out (${updated} out of ${desired} updated)`;
  if (status.numberUnavailable > 0)
    return `${name} is not available (awaiting ${status.numberUnavailable} nodes)`;
  if (metadata.generation <= observedGeneration) return undefined;
  return `${name} update is being processed (generation ${metadata.generation}, observed generation ${observedGeneration})`;
}

export async function writeStatus(control: Control, name: string, report: Report): Promise<Json[]> {
  const { degraded, progressing, observedGeneration } = report;
  const statuses = `${operatorApi}/tigerastatuses`;
  const empty = { apiVersion: 'operator.tigera.io/v1', kind: 'TigeraStatus', metadata: { name }, spec: {} };
  const stored =
    (await find(control, `${statuses}/${name}`)) ?? (await control.api.call('POST', statuses, empty));
  const before: Json[] = stored.status?.conditions ?? [];

  const isAvailable = !degraded && !progressing;
  const calm = isAvailable
    ? { reason: 'AllObjectsAvailable', message: 'All objects available' }
    : { reason: 'Unknown' };
  const condition = (type: string, holds: boolean, why: object = calm): Json => {
    const status = holds ? 'True' : 'False';
    const same = before.find((old) => old.type === type && old.status === status);
    return {
      type,
      status,
      ...why,
      observedGeneration,
      lastTransitionTime: same?.lastTransitionTime ?? timestamp(),
    };
  };
  const conditions = [condition('Degraded', !!degraded, degraded)];
  // Until a reconcile has come to its end, the manager reports nothing else.
  if (!degraded || before.length > 1) {
    const why = progressing ? { reason: 'ResourceNotReady', message: progressing } : calm;
    conditions.push(condition('Available', isAvailable), condition('Progressing', !!progressing, why));
  }
  await control.api.call('PATCH', `${statuses}/${name}/status`, { status: { conditions } });
  return conditions;
}

/** The same conditions as the Installation shows them. */
export const mirrored = (conditions: Json[]): Json[] =>
  conditions.map((condition) => ({
    message: '',
    ...condition,
    type: condition.type === 'Available' ? 'Ready' : condition.type,
  }));
