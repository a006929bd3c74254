import { isDeepStrictEqual } from 'node:util';
import { apiPath, serverSideApply } from '@winnode/cluster';
import { levelsOf } from '../config-levels.js';
import type { LeaderTask } from '../input.js';
import { names } from '../resource.js';
import { monitoringApi, monitors, type Monitor } from './objects.js';

const managedBy = 'app.kubernetes.io/managed-by';

type Found = Partial<Monitor> & { metadata: { labels?: Record<string, string> } };

/** Labels that a person adds stay, as many a Prometheus picks its monitors by one. */
export const keepMonitors: LeaderTask = {
  what: "keep Prometheus's monitors",
  async run({ cluster, namespace, logger, signal }, { config, reading }) {
    const api = await cluster.get<{ resources: { name: string; kind: string }[] }>(`/apis/${monitoringApi}`, {
      signal,
    });
    const isWanted = levelsOf(config).some(({ monitoring }) => monitoring);
    for (const wanted of monitors({ namespace, profile: reading.profile, besideWmco: reading.runsWmco })) {
      const { kind, metadata, spec } = wanted;
      const resource = api?.resources.find((each) => each.kind === kind && !each.name.includes('/'))?.name;
      if (resource === undefined) continue;
      const path = `/apis/${monitoringApi}${apiPath`/namespaces/${namespace}/${resource}/${metadata.name}`}`;
      const found = await cluster.get<Found>(path, { signal });
      const isOwn = found?.metadata.labels?.[managedBy] === names.operator;
      if (!isWanted) {
        if (isOwn && (await cluster.delete(path, { signal })))
          logger.info(`Removed the ${kind} ${metadata.name}.`);
        continue;
      }
      if (isOwn && Object.keys(spec).every((key) => isDeepStrictEqual(found.spec?.[key], spec[key])))
        continue;
      const body = { ...wanted, metadata: { ...metadata, labels: { [managedBy]: names.operator } } };
      await serverSideApply(cluster, path, body, { fieldManager: names.operator, force: true, signal });
      logger.info(`Wrote the ${kind} ${metadata.name}.`);
    }
  },
};
