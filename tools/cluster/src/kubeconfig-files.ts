import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { isMapping, labelOf, parseYaml, readText, type TextSource } from '@winnode/core';
import { clusterError } from './errors.js';

export interface KubeconfigFile {
  label: string;
  /** What its relative paths start from. */
  folder: string;
  text: string;
  fields: Readonly<Record<string, unknown>>;
}

const serviceAccountFolder = '/var/run/secrets/kubernetes.io/serviceaccount';

async function readFile(source: TextSource): Promise<KubeconfigFile> {
  const label = labelOf(source, 'The kubeconfig');
  const text = await readText(source, 'The kubeconfig');
  const fields = (await parseYaml(text, label)) ?? {};
  if (!isMapping(fields)) throw clusterError('CLUSTER_CONFIG_INVALID', `${label} is not a YAML mapping.`);
  return { label, text, fields, folder: 'path' in source ? dirname(resolve(source.path)) : process.cwd() };
}

function podKubeconfig(host: string, port = '443'): KubeconfigFile {
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  return {
    label: "The pod's service account",
    folder: serviceAccountFolder,
    text: '',
    fields: {
      'current-context': 'pod',
      contexts: [{ name: 'pod', context: { cluster: 'pod', user: 'pod' } }],
      clusters: [{ name: 'pod', cluster: { server, 'certificate-authority': 'ca.crt' } }],
      users: [{ name: 'pod', user: { tokenFile: 'token' } }],
    },
  };
}

/** In kubectl's order: the given file, those in KUBECONFIG that exist, ~/.kube/config, a pod's own account. */
export async function readKubeconfigFiles(
  source: TextSource | undefined,
  env: NodeJS.ProcessEnv,
): Promise<KubeconfigFile[]> {
  if (source) return [await readFile(source)];
  const listed = (env.KUBECONFIG ?? '').split(delimiter).filter((path) => path !== '');
  const candidates = listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')];
  const found = candidates.filter((path) => existsSync(path));
  if (found.length > 0) return Promise.all(found.map((path) => readFile({ path })));
  if (listed.length === 0 && env.KUBERNETES_SERVICE_HOST && existsSync(join(serviceAccountFolder, 'token'))) {
    return [podKubeconfig(env.KUBERNETES_SERVICE_HOST, env.KUBERNETES_SERVICE_PORT)];
  }
  throw clusterError('CLUSTER_CONFIG_INVALID', `Found no kubeconfig at ${candidates.join(' or ')}.`);
}

export function labelOfAll(files: readonly KubeconfigFile[]): string {
  return files.length === 1 && files[0] ? files[0].label : 'The kubeconfig merged from KUBECONFIG';
}
