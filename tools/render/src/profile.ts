import { win32 } from 'node:path';
import type { FolderSpec } from '@winnode/core';
import type { NetworkRecord } from '@winnode/network';
import { parse } from 'yaml';
import commonText from '../../../payload/common.yaml';
import kubeadmText from '../../../payload/kubeadm.yaml';
import openshiftText from '../../../payload/openshift.yaml';
import type { NodePaths, Phase, ProfileName } from './node-spec.js';
import { merge, type Json } from './values.js';

// payload/README.md explains these fields.

export interface ProfileFolder extends FolderSpec {
  owned?: boolean;
  pruned?: boolean;
  logs?: boolean;
}

export interface PartService {
  phase: Phase;
  description: string;
  underLogRunner?: boolean;
  args: string[];
  env?: Record<string, string>;
  dependsOn?: string[];
  allowPorts?: number[];
  logFile: string;
  logGrows?: boolean;
  startUpLog?: { begins: string; ends: string };
  reads?: string[];
  usesProxy?: boolean;
}

/** The names that a part's `configs` may use. Each has its generator in configs/index.ts. */
export type ConfigName =
  | 'containerd'
  | 'kubelet'
  | 'ca'
  | 'kubeletCa'
  | 'pullSecret'
  | 'cloud'
  | 'cloudKubeconfig'
  | 'credentialProvider'
  | 'logRotation'
  | 'exporter';

export interface Part {
  name: string;
  need: 'required' | 'expected' | 'optional';
  platform?: string;
  when?: 'kubeProxy' | 'flanneld';
  without?: string;
  folders?: ProfileFolder[];
  programs: [string, ...string[]];
  configs?: Partial<Record<ConfigName, string>>;
  service?: PartService;
}

export interface Profile {
  paths: NodePaths;
  cni: { programs: string; configs: string };
  folders: ProfileFolder[];
  stateFiles: string[];
  labels: Record<string, string>;
  kubelet: Json;
  kubeletGates: Record<string, string>;
  parts: Part[];
}

type ProfileFile = Omit<Profile, 'parts'> & { parts: Record<string, Omit<Part, 'name'>>; expected: string[] };

const texts: Record<ProfileName, string> = { kubeadm: kubeadmText, openshift: openshiftText };
const emptyFile = { stateFiles: [], labels: {}, kubelet: {}, kubeletGates: {}, parts: {}, expected: [] };

export const profileNames = Object.keys(texts) as ProfileName[];

function parseProfile(name: ProfileName): Profile {
  const read = (text: string): ProfileFile =>
    ({ ...emptyFile, ...(parse(text) as Json) }) as unknown as ProfileFile;
  const common = read(commonText);
  const { expected, ...own } = read(texts[name]);
  return {
    ...own,
    paths: common.paths,
    folders: [...common.folders, ...own.folders],
    stateFiles: [...common.stateFiles, ...own.stateFiles],
    kubelet: merge(common.kubelet, own.kubelet),
    parts: Object.entries({ ...common.parts, ...own.parts }).map(([partName, part]) => ({
      ...part,
      name: partName,
      need: expected.includes(partName) ? 'expected' : part.need,
    })),
  };
}

// Parsing YAML is slow, and every host needs its profile several times.
const parsed: Partial<Record<ProfileName, Profile>> = {};

/** The caller's own copy. */
export function loadProfile(name: ProfileName): Profile {
  return structuredClone((parsed[name] ??= parseProfile(name)));
}

/** The network whose host side is winnode's work, if there is one. */
export function pluginOf(
  name: ProfileName,
  network: NetworkRecord | undefined,
): 'ovn' | NetworkRecord['plugin'] | undefined {
  if (name === 'openshift') return 'ovn';
  return network?.kubeProxy || network?.flanneld ? network.plugin : undefined;
}

export function partsFor({ parts }: Profile, network: NetworkRecord | undefined): Part[] {
  return parts.filter(({ when }) => when === undefined || network?.[when]);
}

/** The profile's folders, then those of `parts`, then one for the log of each service among `parts`. */
export function foldersOf(profile: Profile, parts: readonly Part[]): ProfileFolder[] {
  const logFolders = parts.flatMap(({ service }): ProfileFolder[] =>
    service ? [{ path: win32.dirname(service.logFile), access: 'protected', owned: true, logs: true }] : [],
  );
  const all = [...profile.folders, ...parts.flatMap(({ folders = [] }) => folders), ...logFolders];
  return [...new Map(all.map((folder) => [folder.path, folder])).values()];
}

export function serviceExe(profile: Profile, part: Part): string {
  return part.service?.underLogRunner ? profile.paths.logRunner : part.programs[0];
}
