import { resumeAfterDrop, secretsInConfig, type Host } from '@winnode/core';
import featureScript from '../../../powershell/feature/feature-state.ps1';
import gatherScript from '../../../powershell/gather/gather.ps1';
import type { Collection } from './collection.js';
import { collectFiles, maxFileBytes, type HostReader } from './host-files.js';
import { maskEnvironment } from './mask.js';

export interface HostSelection {
  serviceNames: readonly string[];
  /** Text files, by their full Windows paths. */
  files?: readonly string[];
  logFolders?: readonly string[];
  /** Configs that hold credentials. They are read only to mask those elsewhere. */
  secretFiles?: readonly string[];
}

export interface GatheredService {
  name: string;
  state: string;
  startMode?: string;
  exitCode?: number;
  environment?: string[];
}

export interface GatheredFeatures {
  features: { name: string; state: string }[];
  pendingReboot: string[];
}

export interface HostFindings {
  services?: GatheredService[];
  features?: GatheredFeatures;
}

const maxEvents = 100;
const eventQueries = {
  services: { LogName: 'System', Property: 'ProviderName', Values: ['Service Control Manager'] },
  // A requested restart, the event log starting and stopping, an unexpected shutdown, and a loss of power.
  reboots: { LogName: 'System', Property: 'Id', Values: [1074, 6005, 6006, 6008, 41] },
  'system-errors': { LogName: 'System', Property: 'Level', Values: [1, 2] },
  'application-errors': { LogName: 'Application', Property: 'Level', Values: [1, 2] },
};

async function readServices(
  into: Collection,
  read: HostReader,
  names: readonly string[],
): Promise<GatheredService[]> {
  const { items } = await read<{ items: GatheredService[] }>('Get-GatheredService', { Names: names });
  return items.map((service) => {
    const { shown, secrets } = maskEnvironment(service.environment ?? []);
    into.secrets.push(...secrets);
    return { ...service, environment: service.environment && shown };
  });
}

async function readHns(read: HostReader): Promise<object> {
  const { networks, endpoints } = await read<Record<'networks' | 'endpoints', string[]>>('Get-GatheredHns');
  const parse = (text: string): unknown => JSON.parse(text);
  return { networks: networks.map(parse), endpoints: endpoints.map(parse) };
}

/** Each part is a call of its own, so that one failure costs no other part. They share one exec. */
export async function collectHost(
  into: Collection,
  host: Host,
  { serviceNames, files = [], logFolders = [], secretFiles = [] }: HostSelection,
  signal: AbortSignal,
): Promise<HostFindings> {
  const read: HostReader = (name, args) =>
    resumeAfterDrop(host, { signal }, () =>
      host.call({ scripts: [featureScript, gatherScript], function: name, args, signal }),
    );
  // The parts that can hang on a broken host come last, as calls run in order.
  const services = into.addJson('services.json', 'The services', () =>
    readServices(into, read, serviceNames),
  );
  const texts = [
    ...logFolders.map((path) => collectFiles(into, { host, read, signal }, path, true)),
    ...files.map((path) => collectFiles(into, { host, read, signal }, path, false)),
  ];
  const events = Object.entries(eventQueries).map(([name, query]) =>
    into.addJson(`events/${name}.json`, `The event log (${name})`, async () => {
      const { items } = await read<{ items: unknown[] }>('Get-GatheredEvent', {
        ...query,
        MaxEvents: maxEvents,
      });
      return items;
    }),
  );
  const features = into.addJson('features.json', 'The features', () =>
    read<GatheredFeatures>('Get-FeatureState', { Names: ['Containers'] }),
  );
  const hns = into.addJson('hns.json', 'The HNS networks', () => readHns(read));
  const secrets = secretFiles.map((path) =>
    into.attempt(`The secrets in ${path}, which may thus be unmasked`, async () => {
      const bytes = await resumeAfterDrop(host, { signal }, () =>
        host.files.read(path, { maxBytes: maxFileBytes, signal }),
      );
      into.secrets.push(...secretsInConfig(bytes?.toString() ?? ''));
    }),
  );
  await Promise.all([services, features, hns, ...texts, ...events, ...secrets]);
  return { services: await services, features: await features };
}
