import type { Cluster } from '@winnode/cluster';
import { ensureEdit, pathOf, type Amendment, type Edit, type ObjectName } from './edits.js';

interface PodSpec {
  os?: { name: string };
  nodeSelector?: Record<string, string>;
  affinity?: {
    nodeAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: {
        nodeSelectorTerms: { matchExpressions?: { key: string; operator: string; values?: string[] }[] }[];
      };
    };
  };
  containers: { image?: string }[];
  volumes?: { configMap?: { name: string } }[];
}

export interface DaemonSet {
  metadata: { namespace: string; name: string; generation?: number };
  spec: { template: { metadata?: { annotations?: Record<string, string> }; spec: PodSpec } };
  status?: {
    observedGeneration?: number;
    desiredNumberScheduled?: number;
    updatedNumberScheduled?: number;
    numberAvailable?: number;
  };
}

/** `name` is NAMESPACE/NAME. */
export interface DaemonSetSummary {
  name: string;
  images: string[];
}

const osLabel = /^(beta\.)?kubernetes\.io\/os$/;

export function isForWindows({ spec }: DaemonSet): boolean {
  const { os, nodeSelector = {}, affinity } = spec.template.spec;
  const terms =
    affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return (
    os?.name === 'windows' ||
    Object.entries(nodeSelector).some(([key, value]) => osLabel.test(key) && value === 'windows') ||
    terms
      .flatMap(({ matchExpressions = [] }) => matchExpressions)
      .some(
        ({ key, operator, values }) => osLabel.test(key) && operator === 'In' && values?.includes('windows'),
      )
  );
}

export function summarize({ metadata, spec }: DaemonSet): DaemonSetSummary {
  return {
    name: `${metadata.namespace}/${metadata.name}`,
    images: spec.template.spec.containers.map(({ image = '' }) => image),
  };
}

/** Judges by its name and its images, since DaemonSets are named freely. */
export function runs({ name, images }: DaemonSetSummary, program: RegExp): boolean {
  return program.test([name.replace(/.*\//, ''), ...images].join(' '));
}

/** One reading of a cluster. */
export class Survey {
  readonly windowsSets: DaemonSetSummary[];

  private constructor(
    readonly cluster: Cluster,
    readonly daemonSets: DaemonSet[],
    readonly signal: AbortSignal | undefined,
    /** `network setup` has made its changes, and wants to see them work. */
    readonly awaitsChange: boolean,
  ) {
    this.windowsSets = daemonSets.filter(isForWindows).map(summarize);
  }

  static async of(cluster: Cluster, signal?: AbortSignal, awaitsChange = false): Promise<Survey> {
    const daemonSets = await cluster.list<DaemonSet>('/apis/apps/v1/daemonsets', { signal });
    return new Survey(cluster, daemonSets, signal, awaitsChange);
  }

  get<Item>(path: string): Promise<Item | undefined> {
    return this.cluster.get(path, { signal: this.signal });
  }

  list<Item>(path: string, query?: Record<string, string>): Promise<Item[]> {
    return this.cluster.list(path, { signal: this.signal, query, mayBeAbsent: true });
  }

  find<Item>(object: ObjectName): Promise<Item | undefined> {
    return this.get(pathOf(object));
  }

  /** Every caller may ask this, so no right is needed for a plugin that the cluster lacks. */
  async serves(api: string): Promise<boolean> {
    return (await this.get(`/apis/${api}`)) !== undefined;
  }

  async ensure(object: ObjectName, amendment: Amendment): Promise<Edit[]> {
    return ensureEdit(object, await this.find(object), amendment);
  }
}
