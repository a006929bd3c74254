// Changes that were rolled back, and are not tried again. They are in a ConfigMap, so all replicas know them.
import type { KubeConfigMap } from '@winnode/cluster';
import { isWinnodeError } from '@winnode/core';
import type { Context } from './context.js';
import { inNamespace, names, type WindowsHost } from './resource.js';
import { Store } from './store.js';

export interface Hold {
  version: 1;
  input: string;
  /** Set if the shared input had worked on this host, so that only this generation of it is held. */
  generation?: number;
  message: string;
}

export function isFaultOfChange(error: unknown): boolean {
  if (!isWinnodeError(error, 'UPGRADE_ROLLED_BACK', 'ROLLBACK_FAILED') || error.retryable) return false;
  // A missing right needs a person, but says nothing about the change either.
  return !String(error.details?.cause).startsWith('API_');
}

function parse({ data = {} }: KubeConfigMap): [string, Hold][] {
  return Object.entries(data).flatMap(([host, text]): [string, Hold][] => {
    try {
      return [[host, JSON.parse(text) as Hold]];
    } catch {
      return [];
    }
  });
}

/** A host that has the input already may still be repaired. */
export function reasonToHold(
  holds: readonly [string, Hold][],
  { metadata, status }: WindowsHost,
  input: string,
): string | undefined {
  const [host, hold] =
    holds.find(([name, { input: held, generation }]) => {
      if (held !== input) return false;
      if (generation === undefined) return status?.observedInput !== input;
      return name === metadata.name && generation === metadata.generation;
    }) ?? [];
  return (
    hold && `This change failed on ${host}, and is not tried again until its input changes. ${hold.message}`
  );
}

export class Holds {
  private readonly store = new Store<[string, Hold][]>();
  private readonly collection: string;

  constructor(private readonly context: Context) {
    this.collection = inNamespace(context.namespace, 'configmaps');
  }

  run(onChange: () => void): Promise<void> {
    return this.store.follow(this.context, {
      path: this.collection,
      name: names.hold,
      keep: parse,
      onChange,
    });
  }

  holdsFleet(input: string): boolean {
    return this.known.some(([, hold]) => hold.input === input && hold.generation === undefined);
  }

  /** As the watch last showed them. */
  knownReason(host: WindowsHost, input: string): string | undefined {
    return reasonToHold(this.known, host, input);
  }

  /** For a host that has just got its slot, perhaps from the very node that was rolled back. */
  async freshReason(host: WindowsHost, input: string, signal: AbortSignal): Promise<string | undefined> {
    const found = await this.context.cluster.get<KubeConfigMap>(`${this.collection}/${names.hold}`, {
      signal,
    });
    return reasonToHold(parse(found ?? {}), host, input);
  }

  async add(
    { metadata, status }: WindowsHost,
    input: string,
    message: string,
    signal: AbortSignal,
  ): Promise<void> {
    const generation = status?.observedInput === input ? metadata.generation : undefined;
    const data = {
      [metadata.name]: JSON.stringify({ version: 1, input, generation, message } satisfies Hold),
    };
    const { cluster } = this.context;
    await cluster
      .create(this.collection, { metadata: { name: names.hold }, data }, { signal })
      .catch((error: unknown) => {
        if (!isWinnodeError(error, 'API_CONFLICT')) throw error;
        return cluster.patch(`${this.collection}/${names.hold}`, { data }, { signal });
      });
  }

  private get known(): [string, Hold][] {
    return this.store.items.get(names.hold) ?? [];
  }
}
