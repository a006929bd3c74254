import type { BootstrapOptions, OpenFleetOptions } from '@winnode/fleet';
import type { LimitFunction } from 'p-limit';
import type { Holds } from '../holds.js';
import type { WindowsHost } from '../resource.js';
import type { Fate } from './fate.js';

/** After `change-failed`, the Node's own changes must not cut the backoff short. */
export type Outcome = 'done' | 'failed' | 'change-failed';

/** What all visits share. */
export interface Shared {
  holds: Holds;
  /** Apart, so that a long rollout holds up no look, and no repair. */
  pools: Record<'look' | 'change' | 'roll', LimitFunction>;
  connect: NonNullable<OpenFleetOptions['connect']>;
  drain: BootstrapOptions['drain'];
  hostNamed(name: string): WindowsHost | undefined;
  /** Of the input as it is now. */
  fingerprint(): string | undefined;
  /** An older WindowsHost with the same address. */
  twinOf(host: WindowsHost): string | undefined;
  /** Of a WindowsHost that is being deleted, as things are now. */
  fateOf(name: string): Fate;
  onChanged(action: string, elapsedMs: number): void;
}
