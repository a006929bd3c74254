// What all hosts share: the config, the login key, the payload and the cluster's own settings.
import { unwatchFile, watchFile } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { KubeConfigMap, KubeSecret } from '@winnode/cluster';
import type { ConnectOptions } from '@winnode/connect';
import { coreError, definedFields, isMapping, parseYaml, readText, sha256 } from '@winnode/core';
import {
  openFleet,
  readConfig,
  type BootstrapOptions,
  type ConfigOptions,
  type Fleet,
  type FleetReading,
  type OpenFleetOptions,
} from '@winnode/fleet';
import manifest from '../package.json' with { type: 'json' };
import { levelsOf, nodeFilesOf } from './config-levels.js';
import type { Context } from './context.js';
import { filesFolder, inNamespace, names } from './resource.js';
import { Store } from './store.js';
import { Trigger } from './trigger.js';
import { clusterInputs } from './watched.js';

export interface InputOptions extends Pick<BootstrapOptions, 'drain' | 'allowDowngrade' | 'cacheDir'> {
  /** The default is the key winnode.yaml of the ConfigMap winnode-config. */
  configPath?: string;
  resyncMs: number;
  connect: NonNullable<OpenFleetOptions['connect']>;
}

export interface Input {
  config: ConfigOptions & { ssh: ConnectOptions };
  /** The config's `hosts` as written. Undefined if it has no such list. */
  listed: unknown[] | undefined;
  /** Where the config is: in the cluster, or in a file. */
  source: 'config' | 'file';
  baseDir: string;
  fleet: Fleet;
  reading: FleetReading;
  /** It changes when anything does that shapes a node. */
  fingerprint: string;
  /** It changes with the config's SSH settings and the login key. */
  login: string;
}

/** The leader runs it after each reading of the input. It writes only what differs. */
export interface LeaderTask {
  /** Completes "Cannot ...". */
  what: string;
  run(context: Context, input: Input): Promise<void>;
}

// A dead host is tried again anyway, and must not keep its place meanwhile.
const impatient = { connectTimeoutMs: 10_000, loginWaitMs: 0 };
const manyHosts = 5000;

export class Inputs {
  /** The last that could be read whole. A bad edit changes nothing. */
  current: Input | undefined;
  isValid: boolean = false;
  private readonly trigger = new Trigger();
  private readonly configs = new Store<string | null>();
  private readonly keys = new Store<string | null>();
  private readonly watches: Promise<void>[] = [];
  private files: string[] = [];

  constructor(
    private readonly context: Context,
    private readonly options: InputOptions,
    private readonly onRead: (input: Input, before: Input | undefined) => void,
  ) {}

  async run(): Promise<void> {
    const { context, options, trigger } = this;
    const onChange = (_: string, now: unknown, before: unknown): void =>
      void (now !== before && trigger.fire());
    const common = { onChange, onSynced: trigger.fire };
    this.watches.push(
      this.keys.follow<KubeSecret>(context, {
        ...common,
        path: inNamespace(context.namespace, 'secrets'),
        name: names.privateKey,
        keep: ({ data }) => data?.['private-key.pem'] ?? null,
      }),
    );
    if (options.configPath === undefined) {
      const path = inNamespace(context.namespace, 'configmaps');
      const keep = ({ data }: KubeConfigMap): string | null => data?.['winnode.yaml'] ?? null;
      this.watches.push(this.configs.follow(context, { ...common, path, name: names.config, keep }));
    } else this.watchFiles([options.configPath]);
    await trigger.run(context, { what: 'read the input', everyMs: options.resyncMs, settleMs: 1000 }, () =>
      this.read().catch((error: unknown) => {
        this.isValid = false;
        throw error;
      }),
    );
    this.watchFiles([]);
    await Promise.all(this.watches);
  }

  private async configText(): Promise<string | undefined> {
    const { configPath } = this.options;
    if (configPath !== undefined) return readText({ path: configPath }, 'The config');
    if (!this.configs.synced) return undefined;
    const text = this.configs.items.get(names.config);
    if (text) return text;
    // Going on with the defaults would strip every node of its settings.
    throw coreError('BAD_INPUT', `The ConfigMap ${names.config} is missing, or has no key winnode.yaml.`);
  }

  private async read(): Promise<void> {
    const { cluster, logger, signal } = this.context;
    const { configPath, connect } = this.options;
    const own = definedFields(this.options, ['drain', 'allowDowngrade', 'cacheDir']);
    const text = await this.configText();
    if (text === undefined || !this.keys.hasTried) return;
    const baseDir = configPath === undefined ? filesFolder : dirname(resolve(configPath));
    const written = await readConfig({ content: text }, { baseDir });
    const key = this.keys.items.get(names.privateKey);
    const identity = [
      ...[written.ssh?.identity ?? []].flat(),
      ...(key ? [{ content: Buffer.from(key, 'base64') }] : []),
    ];
    const ssh = {
      ...impatient,
      ...written.ssh,
      ...(identity.length > 0 && { identity }),
      keyCache: new Map(),
    };
    const config = { ...written, ssh };
    this.watchFiles(filesOf(config, configPath));

    const before = this.current;
    const { maxUnavailable } = config;
    const fleet =
      before && before.config.maxUnavailable === maxUnavailable
        ? before.fleet
        : await openFleet({ cluster, connect, maxUnavailable, parallel: manyHosts, cacheDir: own.cacheDir });
    const isPinned = (config.payload ?? config.kubernetesVersion) !== undefined;
    const server = isPinned ? undefined : await cluster.get<{ gitVersion: string }>('/version', { signal });
    const reading = await fleet.read({
      ...config,
      ...own,
      kubernetesVersion: config.kubernetesVersion ?? server?.gitVersion,
      // Asking for one's rights is a write, and a missing right shows at its first use.
      skip: [...(config.skip ?? []), 'rbac'],
      logger: {
        debug: (line) => logger.debug(line),
        info: (line) => logger.debug(line),
        warn: (line) => logger.warn(line),
      },
      signal,
    });
    if (!before) this.watchCluster(reading);

    const parsed = await parseYaml(text, 'The config');
    const listed = isMapping(parsed) && Array.isArray(parsed.hosts) ? (parsed.hosts as unknown[]) : undefined;
    const fingerprint = sha256(`${manifest.version} ${reading.fingerprint}`).slice(0, 16);
    this.current = {
      config,
      listed,
      source: configPath === undefined ? 'config' : 'file',
      baseDir,
      fleet,
      reading,
      fingerprint,
      login: sha256(
        `${key} ${JSON.stringify([written.ssh, ...Object.values(written.groups ?? {}).map((group) => group.ssh)])}`,
      ),
    };
    this.isValid = true;
    this.onRead(this.current, before);
  }

  private watchCluster({ profile }: FleetReading): void {
    const { fire } = this.trigger;
    for (const source of clusterInputs[profile]) {
      const keep = ({ metadata }: KubeConfigMap): string => metadata?.resourceVersion ?? '';
      const onChange = (_: string, now: unknown, before: unknown): void => void (now !== before && fire());
      this.watches.push(
        new Store<string>().follow(this.context, { ...source, optional: true, keep, onChange }),
      );
    }
  }

  /** By their times and not by events, which miss the swapped link of a mounted Secret. */
  private watchFiles(paths: string[]): void {
    const { fire } = this.trigger;
    for (const path of this.files.filter((each) => !paths.includes(each))) unwatchFile(path, fire);
    for (const path of paths.filter((each) => !this.files.includes(each)))
      watchFile(path, { interval: 1000 }, fire);
    this.files = paths;
  }
}

function filesOf(config: ConfigOptions, configPath: string | undefined): string[] {
  const paths = levelsOf(config).flatMap((level) => [
    ...nodeFilesOf(level),
    level.payload && join(level.payload, 'payload.lock.json'),
  ]);
  return [...new Set([configPath, ...paths].filter((path) => path !== undefined))];
}
