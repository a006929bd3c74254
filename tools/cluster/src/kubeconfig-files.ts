import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { isMapping, labelOf, parseYaml, readText, type TextSource } from '@winnode/core';
import { clusterError } from './errors.js';

type Fields = Readonly<Record<string, unknown>>;

export interface KubeconfigFile {
  label: string;
  /** What its relative paths start from. */
  folder: string;
  fields: Fields;
}

/** What a kubeconfig's user logs in with. */
export interface Credential {
  token?: string;
  cert?: string;
  key?: string;
}

const serviceAccountFolder = '/var/run/secrets/kubernetes.io/serviceaccount';

async function readFile(source: TextSource): Promise<KubeconfigFile> {
  const label = labelOf(source, 'The kubeconfig');
  const fields = (await parseYaml(await readText(source, 'The kubeconfig'), label)) ?? {};
  if (!isMapping(fields)) throw clusterError('CLUSTER_CONFIG_INVALID', `${label} is not a YAML mapping.`);
  return { label, fields, folder: 'path' in source ? dirname(resolve(source.path)) : process.cwd() };
}

function podKubeconfig(host: string, port = '443'): KubeconfigFile {
  const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
  return {
    label: "The pod's service account",
    folder: serviceAccountFolder,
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

/** A context, cluster or user. Its errors name a field and never quote the value. */
export class KubeconfigEntry {
  readonly fields: Fields;
  readonly #file: KubeconfigFile;
  readonly #title: string;

  constructor(file: KubeconfigFile, title: string, fields: Fields) {
    this.fields = fields;
    this.#file = file;
    this.#title = title;
  }

  invalid(problem: string): Error {
    return clusterError('CLUSTER_CONFIG_INVALID', `${this.#file.label}, ${this.#title}: ${problem}.`);
  }

  text(field: string): string | undefined {
    const value = this.fields[field] ?? '';
    if (typeof value !== 'string') throw this.invalid(`${field} must be text`);
    return value.trim() || undefined;
  }

  resolve(path: string): string {
    return resolve(this.#file.folder, path);
  }

  /** From `FIELD-data`, or else from the file that `FIELD` names. */
  async pem(field: string): Promise<string | undefined> {
    const data = this.text(`${field}-data`);
    const path = this.text(field);
    const source = data ? { content: Buffer.from(data, 'base64') } : path && { path: this.resolve(path) };
    if (!source) return undefined;
    const notPem = this.invalid(data ? `${field}-data is not PEM in base64` : `${field} names no PEM file`);
    const text = await readText(source, `The kubeconfig's ${field}`).catch((error: unknown) => {
      throw data ? notPem : error;
    });
    if (!text.includes('-----BEGIN ')) throw notPem;
    return text.replace(/^\s+|[ \t]+$/gm, '');
  }
}

/** Of several files, the first to define a name wins. */
export function findEntry(
  files: readonly KubeconfigFile[],
  kind: 'context' | 'cluster' | 'user',
  name: string,
): KubeconfigEntry {
  const entries = files.flatMap((file) => {
    const list = file.fields[`${kind}s`];
    return Array.isArray(list) ? list.filter(isMapping).map((entry) => ({ file, entry })) : [];
  });
  const found = entries.find(({ entry }) => String(entry.name) === name);
  if (!found) {
    const known = entries.slice(0, 10).map(({ entry }) => String(entry.name));
    throw clusterError(
      'CLUSTER_CONFIG_INVALID',
      `${labelOfAll(files)} has no ${kind} "${name}".${known.length > 0 ? ` It has ${known.join(', ')}.` : ''}`,
    );
  }
  const fields = found.entry[kind];
  return new KubeconfigEntry(found.file, `${kind} "${name}"`, isMapping(fields) ? fields : {});
}

export function labelOfAll(files: readonly KubeconfigFile[]): string {
  return files.length === 1 && files[0] ? files[0].label : 'The kubeconfig merged from KUBECONFIG';
}
