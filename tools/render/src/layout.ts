import { networkLayout, type NetworkRecord } from '@winnode/network';
import { secretConfigs } from './configs/index.js';
import { hostRecordPath } from './host-record.js';
import { phases, type NodePaths, type ProfileName } from './node-spec.js';
import {
  foldersOf,
  loadProfile,
  partsFor,
  pluginOf,
  profileNames,
  serviceExe,
  type ProfileFolder,
  type ConfigName,
} from './profile.js';
import { unique } from './values.js';

/** Everything that winnode or its services may have made on a node. */
export interface NodeLayout {
  /** In the order of starting. */
  services: { name: string; exe: string; logFile: string }[];
  /** All that winnode may place, apart from those in `prunedFolders`. */
  files: string[];
  /** Text that is safe to share after `redact`, which masks containerd's logins. */
  configFiles: string[];
  /** Written at run time. */
  stateFiles: string[];
  logFolders: string[];
  /** winnode and the node's services are the only ones meant to write there. */
  ownedFolders: string[];
  /** A file here that a node's spec lacks is stale. */
  prunedFolders: string[];
  /** Pods' volumes, which hold their tokens and Secrets. */
  volumeFolders: string[];
  /** Deepest first. Others may use them too. */
  folders: string[];
  tasks: string[];
  /** HNS networks, in the order of removal. */
  networks: string[];
  paths: NodePaths;
}

/** With no profile named, it covers both, and every network. */
export function nodeLayout(name?: ProfileName, network?: NetworkRecord): NodeLayout {
  const profiles = name
    ? [loadProfile(name)].map((profile) => ({ ...profile, parts: partsFor(profile, network) }))
    : profileNames.map(loadProfile);
  const first = profiles[0]!;
  const parts = [
    ...new Map(profiles.flatMap((each) => each.parts).map((part) => [part.name, part])).values(),
  ];
  const folders = profiles.flatMap((profile) => foldersOf(profile, profile.parts));
  const folderPaths = (wanted: (folder: ProfileFolder) => unknown): string[] =>
    unique(folders.filter(wanted).map(({ path }) => path));
  const configs = parts.flatMap((part) => Object.entries(part.configs ?? {}) as [ConfigName, string][]);
  const plugins = name ? [pluginOf(name, network)] : (['ovn', 'flannel'] as const);
  const networks = plugins.flatMap((plugin) => (plugin ? [networkLayout(plugin, network)] : []));
  const ofNetworks = (list: keyof (typeof networks)[number]): string[] =>
    unique(networks.flatMap((each) => each[list]));
  return {
    services: phases.flatMap((phase) =>
      parts.flatMap((part) =>
        part.service?.phase === phase
          ? [{ name: part.name, exe: serviceExe(first, part), logFile: part.service.logFile }]
          : [],
      ),
    ),
    files: unique([
      ...parts.flatMap(({ programs }) => programs),
      ...configs.map(([, path]) => path),
      ...ofNetworks('files'),
      hostRecordPath,
    ]),
    configFiles: [
      ...configs
        .filter(([config]) => !secretConfigs.includes(config) && config !== 'logRotation')
        .map(([, path]) => path),
      ...ofNetworks('configFiles'),
    ],
    stateFiles: unique([...profiles.flatMap(({ stateFiles }) => stateFiles), ...ofNetworks('stateFiles')]),
    logFolders: folderPaths(({ logs }) => logs),
    ownedFolders: folderPaths(({ owned }) => owned),
    prunedFolders: folderPaths(({ pruned }) => pruned),
    volumeFolders: folderPaths(({ access }) => access === 'volumes'),
    folders: folderPaths(() => true).sort((a, b) => b.split('\\').length - a.split('\\').length),
    tasks: ofNetworks('tasks'),
    networks: ofNetworks('networks'),
    paths: first.paths,
  };
}
