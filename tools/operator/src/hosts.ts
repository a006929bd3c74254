// The WindowsHosts of the namespace, with what the operator must look up among them.
import type { Context } from './context.js';
import { addressOf, hostsPath, type WindowsHost } from './resource.js';
import { Store } from './store.js';

/** What a person can change. The status is the operator's own. */
function wishesOf({ metadata: { uid, generation, deletionTimestamp, annotations } }: WindowsHost): string {
  return JSON.stringify([uid, generation, deletionTimestamp, annotations]);
}

function slim({ metadata, spec, status }: WindowsHost): WindowsHost {
  const { name, uid, generation, creationTimestamp, deletionTimestamp, labels, finalizers } = metadata;
  const annotations = Object.fromEntries(
    Object.entries(metadata.annotations ?? {}).filter(([key]) => key.startsWith('winnode.io/')),
  );
  return {
    metadata: {
      name,
      uid,
      generation,
      creationTimestamp,
      deletionTimestamp,
      labels,
      annotations,
      finalizers,
    },
    spec,
    status,
  };
}

export class Hosts extends Store<WindowsHost> {
  private readonly byAddress = new Map<string, Set<string>>();
  private readonly byNode = new Map<string, string>();

  /** `onWish` gets each host that came, went or was edited, and those that share its address. */
  run(context: Context, onWish: (name: string) => void, onSynced: () => void): Promise<void> {
    return this.follow<WindowsHost>(context, {
      path: hostsPath(context.namespace),
      keep: slim,
      onSynced,
      onChange: (name, now, before) => {
        if (before) this.sharing(before).delete(name);
        if (now) this.sharing(now).add(name);
        if (before?.status?.nodeName) this.byNode.delete(before.status.nodeName);
        if (now?.status?.nodeName) this.byNode.set(now.status.nodeName, name);
        if (now && before && wishesOf(now) === wishesOf(before)) return;
        for (const each of new Set([name, ...(before ? this.sharing(before) : [])])) onWish(each);
      },
    });
  }

  ofNode(nodeName: string): string | undefined {
    return this.byNode.get(nodeName);
  }

  /** The others at its address that are not being deleted. */
  private othersAt(host: WindowsHost): WindowsHost[] {
    return [...this.sharing(host)]
      .flatMap((name) => (name === host.metadata.name ? [] : (this.items.get(name) ?? [])))
      .filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  olderTwinOf(host: WindowsHost): string | undefined {
    const age = ({ metadata }: WindowsHost): string => `${metadata.creationTimestamp} ${metadata.name}`;
    return this.othersAt(host).find((other) => age(other) < age(host))?.metadata.name;
  }

  /** Behind different bastions, one private address can be two machines. */
  private sharing({ spec }: WindowsHost): Set<string> {
    const key = JSON.stringify([addressOf(spec.target), spec.jump]);
    return this.byAddress.get(key) ?? this.byAddress.set(key, new Set()).get(key)!;
  }
}
