import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import {
  coreError,
  labelOf,
  parseCertificates,
  readCertificates,
  readText,
  validate,
  type TextSource,
} from '@winnode/core';
import { parsePullSecret, type RegistryCredentials } from './pull-secret.js';
import { nodeSettingsSchema, type NodeSettings } from './settings.js';
import { filterKeys } from './values.js';

/** Settings with the contents of the files that they name. */
export interface LoadedSettings extends Omit<NodeSettings, 'trustedCas' | 'pullSecret' | 'cloudKubeconfig'> {
  /** One PEM certificate each. */
  trustedCas?: string[];
  pullSecret?: RegistryCredentials;
  cloudKubeconfig?: string;
  /** About what those files hold. */
  warnings?: string[];
}

export function splitCertificates(bundle: string, label: string): string[] {
  return parseCertificates(bundle, label).map((certificate) => certificate.toString());
}

export function locate(path: string, baseDir: string): string {
  return /^~[\\/]/.test(path) ? join(homedir(), path.slice(2)) : resolve(baseDir, path);
}

/** Checks the settings and reads their files. Relative paths start at `baseDir`. Other fields are ignored. */
export async function loadSettings(
  settings: NodeSettings,
  { baseDir = '.' }: { baseDir?: string } = {},
): Promise<LoadedSettings> {
  const own = filterKeys<unknown>(settings, (key) => Object.hasOwn(nodeSettingsSchema.shape, key));
  const { trustedCas, pullSecret, cloudKubeconfig, ...plain } = validate(
    nodeSettingsSchema,
    own,
    'The config',
  );
  const sourceOf = (value: string | { content: string }): TextSource =>
    typeof value === 'string' ? { path: locate(value, baseDir) } : value;

  const loaded: LoadedSettings = plain;
  for (const source of (trustedCas ?? []).map(sourceOf)) {
    const bundle = await readCertificates(source, 'The trusted CA');
    (loaded.trustedCas ??= []).push(...splitCertificates(bundle, labelOf(source, 'The trusted CA')));
  }
  if (pullSecret !== undefined) {
    const source = sourceOf(pullSecret);
    const text = await readText(source, 'The pull secret');
    loaded.pullSecret = await parsePullSecret(text, labelOf(source, 'The pull secret'), (warning) =>
      (loaded.warnings ??= []).push(warning),
    );
  }
  if (cloudKubeconfig !== undefined) {
    const source = sourceOf(cloudKubeconfig);
    loaded.cloudKubeconfig = await readText(source, 'The cloud kubeconfig');
    if (loaded.cloudKubeconfig.trim() === '')
      throw coreError('BAD_INPUT', `${labelOf(source, 'The cloud kubeconfig')} is empty.`);
  }
  return loaded;
}
