// What the stand-in controllers of a pod network share.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient, Json } from '../api-client.js';
import type { Wire } from './wire.js';

export interface Control {
  readonly api: ApiClient;
  readonly signal: AbortSignal;
  readonly wire: Wire;
  readonly faults: ReadonlySet<string>;
  log(error: unknown): void;
}

export const timestamp = (): string => new Date().toISOString().replace(/\.\d+/, '');

export async function find({ api }: Control, path: string): Promise<Json> {
  const { status, body } = await api.request('GET', path);
  if (status !== 200 && status !== 404) throw new Error(`${status} for GET ${path}`);
  return status === 200 ? body : undefined;
}

export async function every(ms: number, control: Control, act: () => Promise<unknown>): Promise<void> {
  const { signal } = control;
  while (!signal.aborted) {
    await act().catch((error: unknown) => signal.aborted || control.log(error));
    await sleep(ms, undefined, { signal }).catch(() => undefined);
  }
}

/** Reconciles up to `lagMs` after a change in any of the collections, and again after a failure. */
export async function onChange(
  control: Control,
  collections: readonly string[],
  lagMs: number,
  reconcile: () => Promise<void>,
): Promise<void> {
  let isDue = true;
  const watch = (path: string): Promise<void> =>
    every(200, control, () =>
      control.api.watch(path.includes('?') ? path : `${path}?`, () => void (isDue = true)),
    );
  const act = async (): Promise<void> => {
    if (!isDue) return;
    isDue = false;
    await reconcile().catch((error: unknown) => {
      isDue = true;
      throw error;
    });
  };
  await Promise.all([...collections.map(watch), every(lagMs, control, act)]);
}
