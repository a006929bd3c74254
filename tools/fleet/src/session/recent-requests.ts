import type { Cluster, ListOptions } from '@winnode/cluster';
import { withReads } from './listed-cluster.js';

const requestsPath = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const recentMs = 10_000;

/** For a controller, which looks at one host in each call: calls that come soon after share a list of certificate requests. */
export class RecentRequests {
  private last: { items: unknown[]; askedAt: number } | undefined;
  private changedAt = 0;

  /** After a change, which may have approved some. */
  forget(): void {
    this.changedAt = performance.now();
  }

  over(cluster: Cluster): Cluster {
    const list = async (path: string, options?: ListOptions): Promise<unknown[]> => {
      if (path !== requestsPath) return cluster.list(path, options);
      const askedAt = performance.now();
      if (this.last && this.last.askedAt > Math.max(askedAt - recentMs, this.changedAt))
        return this.last.items;
      const items = await cluster.list(path, options);
      this.last = { items, askedAt };
      return items;
    };
    return withReads(cluster, { list: list as Cluster['list'] });
  }
}
