// What the operator writes of one WindowsHost: its status, its finalizer and its Events.
import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { retryOnConflict } from '@winnode/cluster';
import { messageOf, printable, redact, withoutUndefined } from '@winnode/core';
import type { Context } from '../context.js';
import {
  apiVersion,
  finalizer,
  hostsPath,
  inNamespace,
  names,
  type Condition,
  type HostStatus,
  type WindowsHost,
} from '../resource.js';

export type Verdict = Pick<Condition, 'reason' | 'message'> & { ok: boolean };

/** Past its first line a text may quote a log, which not all who read the resource may see. */
const brief = (text: string): string => printable(redact(text.split('\n')[0] ?? '')).slice(0, 1000);

function withVerdict(
  conditions: readonly Condition[],
  type: Condition['type'],
  verdict: Verdict | undefined,
): Condition[] {
  const before = conditions.find((each) => each.type === type);
  if (!verdict) return before ? [before] : [];
  const status = verdict.ok ? 'True' : 'False';
  const lastTransitionTime =
    before?.status === status ? before.lastTransitionTime : new Date().toISOString().replace(/\.\d+/, '');
  return [{ type, status, reason: verdict.reason, message: brief(verdict.message), lastTransitionTime }];
}

export class Report {
  private readonly path: string;

  constructor(
    private readonly context: Context,
    /** It follows this report's own writes, which the watch shows only later. */
    public host: WindowsHost,
  ) {
    this.path = hostsPath(context.namespace, host.metadata.name);
  }

  /** Writes nothing if nothing differs. */
  async update(
    fields: HostStatus,
    { ready, reconciled }: { ready?: Verdict; reconciled?: Verdict } = {},
  ): Promise<void> {
    const { cluster, signal } = this.context;
    const { status: before = {}, metadata } = this.host;
    const { conditions = [] } = before;
    const status = {
      ...before,
      ...withoutUndefined(fields),
      conditions: [
        ...withVerdict(conditions, 'Ready', ready),
        ...withVerdict(conditions, 'Reconciled', reconciled),
      ],
    };
    if (isDeepStrictEqual(status, before)) return;
    // The UID keeps a late write from a new object of the same name.
    await cluster.patch(`${this.path}/status`, { metadata: { uid: metadata.uid }, status }, { signal });
    this.host = { ...this.host, status };
    const was = conditions.find(({ type }) => type === 'Reconciled');
    if (reconciled && !reconciled.ok && reconciled.reason !== was?.reason) await this.event(reconciled);
  }

  async setFinalizer(wanted: boolean): Promise<void> {
    const { cluster, signal } = this.context;
    if ((this.host.metadata.finalizers ?? []).includes(finalizer) === wanted) return;
    await retryOnConflict(async () => {
      const {
        uid,
        resourceVersion,
        finalizers = [],
      } = (await cluster.get<WindowsHost>(this.path, { signal }))?.metadata ?? {};
      if (uid !== this.host.metadata.uid) return;
      const next = [...finalizers.filter((name) => name !== finalizer), ...(wanted ? [finalizer] : [])];
      await cluster.patch(this.path, { metadata: { resourceVersion, finalizers: next } }, { signal });
      this.host = { ...this.host, metadata: { ...this.host.metadata, finalizers: next } };
    });
  }

  /** Also logs it. An Event is only a note, so this never fails. */
  async event({ ok, reason, message }: Verdict): Promise<void> {
    const { cluster, namespace, logger, signal } = this.context;
    const { name, uid } = this.host.metadata;
    const isNormal = ok || ['Changing', 'Paused'].includes(reason);
    logger.child({ reason })[isNormal ? 'info' : 'warn'](message);
    const now = new Date().toISOString().replace(/\.\d+/, '');
    const event = {
      metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${randomBytes(8).toString('hex')}` },
      involvedObject: { apiVersion, kind: 'WindowsHost', namespace, name, uid },
      type: isNormal ? 'Normal' : 'Warning',
      reason,
      message: brief(message),
      source: { component: names.operator },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    await cluster
      .create(inNamespace(namespace, 'events'), event, { signal, outageMs: 2000 })
      .catch((error: unknown) => logger.debug(`Left no Event. ${messageOf(error)}`));
  }
}
