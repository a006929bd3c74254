import { isSecretField, redactForSharing, secretMask, secretsOfVariable } from '@winnode/core';

const proxyVariable = /^(https?|no|all)_proxy$/i;
const harmlessVariable = /^(path|node_name|godebug|gomaxprocs)$/i;

/** Shows only the variables that are known to be harmless, and tells what else must be masked wherever it appears. */
export function maskEnvironment(entries: readonly string[]): { shown: string[]; secrets: string[] } {
  const judged = entries.map((entry) => {
    const [name = '', text = ''] = entry.split(/=(.*)/s);
    if (harmlessVariable.test(name)) return { shown: entry, secrets: [] };
    const secrets = secretsOfVariable(name, text);
    if (!proxyVariable.test(name)) return { shown: `${name}=${secretMask}`, secrets: [text, ...secrets] };
    return { shown: `${name}=${text.replace(/^(\w+:\/\/)?.*@/s, `$1${secretMask}@`)}`, secrets };
  });
  return { shown: judged.map(({ shown }) => shown), secrets: judged.flatMap(({ secrets }) => secrets) };
}

export interface Masker {
  text(text: string): string;
  /** Masks each string of a JSON value, which keeps it valid JSON. */
  json(content: unknown): string;
}

export function createMasker(secrets: readonly string[]): Masker {
  const known = [...new Set(secrets)];
  const text = (original: string): string => redactForSharing(original, known);

  function replacer(key: string, field: unknown): unknown {
    if (typeof field !== 'string') return field;
    return isSecretField(key) ? secretMask : text(field);
  }

  return { text, json: (content) => `${JSON.stringify(content ?? null, replacer, 2)}\n` };
}
