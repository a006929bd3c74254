import { resolve } from 'node:path';
import { isMapping, printable, readText, type Logger } from '@winnode/core';
import { isMap, isNode, isScalar, LineCounter, parseAllDocuments } from 'yaml';
import { clusterError } from './errors.js';
import { labelOfAll, type KubeconfigFile } from './kubeconfig-files.js';

type Path = readonly (string | number)[];

const knownFields = {
  context: 'cluster user namespace extensions',
  cluster:
    'server tls-server-name insecure-skip-tls-verify certificate-authority certificate-authority-data proxy-url disable-compression extensions',
  user: 'client-certificate client-certificate-data client-key client-key-data token tokenFile as as-uid as-groups as-user-extra username password auth-provider exec extensions',
  exec: 'command args env apiVersion installHint provideClusterInfo interactiveMode',
};

/** That of the field, or of its entry where the field is missing. */
function lineOf(text: string, path: Path, field: string): number | undefined {
  const lineCounter = new LineCounter();
  const entry = parseAllDocuments(text, { lineCounter })
    .map((document) => document.getIn(path))
    .find(isNode);
  const keys = isMap(entry) ? entry.items.map(({ key }) => key).filter(isScalar) : [];
  const offset = (keys.find(({ value }) => value === field) ?? entry)?.range?.[0];
  return offset === undefined ? undefined : lineCounter.linePos(offset).line;
}

interface Place {
  file: KubeconfigFile;
  title: string;
  path: Path;
  logger: Logger | undefined;
}

/** A context, cluster, user or exec block. Its messages name a field and its line, and never quote the value. */
export class KubeconfigEntry {
  readonly fields: Readonly<Record<string, unknown>>;
  readonly #place: Place;
  readonly #warnings = new Set<string>();

  constructor(kind: keyof typeof knownFields, fields: unknown, place: Place) {
    this.fields = isMapping(fields) ? fields : {};
    this.#place = place;
    for (const field of Object.keys(this.fields)) {
      if (knownFields[kind].split(' ').includes(field)) continue;
      this.warn(field, 'is no field that belongs here, so it is not used');
    }
  }

  get exec(): KubeconfigEntry {
    return new KubeconfigEntry('exec', this.fields.exec, {
      ...this.#place,
      path: [...this.#place.path, 'exec'],
    });
  }

  invalid(field: string, problem: string): Error {
    return clusterError('CLUSTER_CONFIG_INVALID', this.#about(field, problem));
  }

  warn(field: string, problem: string): void {
    if (!this.#warnings.has(field)) this.#place.logger?.warn(this.#about(field, problem));
    this.#warnings.add(field);
  }

  text(field: string): string | undefined {
    const value = this.fields[field] ?? '';
    if (typeof value !== 'string') throw this.invalid(field, 'must be text');
    return value.trim() || undefined;
  }

  list(field: string): unknown[] {
    const value = this.fields[field] ?? [];
    if (!Array.isArray(value)) this.warn(field, 'is not a list, so it is not used');
    return Array.isArray(value) ? value : [];
  }

  /** kubectl reads YAML 1.1, in which yes and on are true. */
  isOn(field: string): boolean {
    const value = this.fields[field] ?? false;
    if (typeof value === 'boolean') return value;
    const word = typeof value === 'string' ? value : '';
    if (!/^(?:y|yes|on|n|no|off)$/i.test(word)) this.warn(field, 'is neither true nor false, so it is off');
    return /^(?:y|yes|on)$/i.test(word);
  }

  resolve(path: string): string {
    return resolve(this.#place.file.folder, path);
  }

  /** From `FIELD-data`, or else from the file that `FIELD` names. */
  async pem(field: string): Promise<string | undefined> {
    const data = this.text(`${field}-data`);
    const path = this.text(field);
    if (data && path) this.warn(field, `is not used, as ${field}-data is there too`);
    const source = data ? { content: Buffer.from(data, 'base64') } : path && { path: this.resolve(path) };
    if (!source) return undefined;
    const notPem = (): Error =>
      data ? this.invalid(`${field}-data`, 'is not PEM in base64') : this.invalid(field, 'names no PEM file');
    const text = await readText(source, `The kubeconfig's ${field}`).catch((error: unknown) => {
      throw data ? notPem() : error;
    });
    if (!text.includes('-----BEGIN ')) throw notPem();
    return text.replace(/^\s+|[ \t]+$/gm, '');
  }

  #about(field: string, problem: string): string {
    const { file, title, path } = this.#place;
    const line = lineOf(file.text, path, field);
    // With no space after its colon, a field's name takes in its value.
    const name = printable(field.replace(/[:=\s].*/s, ''));
    return `${file.label}, ${line ? `line ${line}, ` : ''}${title}: ${name} ${problem}.`;
  }
}

/** Of several files, the first to define a name wins. */
export function findEntry(
  files: readonly KubeconfigFile[],
  kind: 'context' | 'cluster' | 'user',
  name: string,
  logger: Logger | undefined,
): KubeconfigEntry {
  const entries = files.flatMap((file) => {
    const list = file.fields[`${kind}s`];
    return (Array.isArray(list) ? (list as unknown[]) : []).flatMap((entry, index) =>
      isMapping(entry) ? [{ file, entry, path: [`${kind}s`, index, kind] }] : [],
    );
  });
  const [found, second] = entries.filter(({ entry }) => String(entry.name) === name);
  if (!found) {
    const known = entries.slice(0, 10).map(({ entry }) => String(entry.name));
    throw clusterError(
      'CLUSTER_CONFIG_INVALID',
      `${labelOfAll(files)} has no ${kind} "${name}".${known.length > 0 ? ` It has ${known.join(', ')}.` : ''}`,
    );
  }
  const { file, path } = found;
  const entry = new KubeconfigEntry(kind, found.entry[kind], {
    file,
    path,
    title: `${kind} "${name}"`,
    logger,
  });
  if (second?.file === file) entry.warn('name', 'is defined twice, and this first one is used');
  return entry;
}
