import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
// The package's main entry loads every API model, which takes over half a second.
import { ExecAuth } from '@kubernetes/client-node/dist/exec_auth.js';
import { isMapping, messageOf, printable, raceAbort, systemCodeOf, throwIfAborted } from '@winnode/core';
import { clusterError } from './errors.js';
import type { Credential, KubeconfigEntry } from './kubeconfig-files.js';

function reasonOf(cause: unknown): string {
  if (systemCodeOf(cause) === 'ENOENT') return 'it is not installed, or not on the PATH';
  // These would quote the plugin's output, which may be the secret itself.
  if (['SyntaxError', 'TypeError'].includes((cause as Error).name)) return 'it printed no ExecCredential';
  return printable(messageOf(cause)).trim().slice(-500) || 'it gave no reason';
}

export function execPlugin(
  user: KubeconfigEntry,
  cluster: object,
): (signal: AbortSignal) => Promise<Credential> {
  const plugin = user.fields.exec;
  if (!isMapping(plugin) || typeof plugin.command !== 'string') throw user.invalid('exec has no command');
  const command = /[/\\]/.test(plugin.command) ? user.resolve(plugin.command) : plugin.command;
  const info = {
    apiVersion: plugin.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive: false, cluster: plugin.provideClusterInfo ? cluster : undefined },
  };
  const env = [
    ...(Array.isArray(plugin.env) ? plugin.env.filter(isMapping) : []),
    { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) },
  ];
  const exec = { command, args: Array.isArray(plugin.args) ? plugin.args.map(String) : [], env };

  return async (signal) => {
    // Left to itself, the library neither closes the plugin's stdin nor stops a plugin that hangs.
    const execFn = (file: string, args: string[], options: SpawnOptions): ChildProcess =>
      spawn(file, args, { ...options, signal, stdio: ['ignore', 'pipe', 'pipe'] });
    const auth = new ExecAuth();
    Object.assign(auth, { execFn });
    const filled: { cert?: string; key?: string; headers: Record<string, string> } = { headers: {} };
    try {
      await raceAbort(auth.applyAuthentication({ name: 'user', exec }, filled), signal);
    } catch (cause) {
      throwIfAborted(signal);
      throw clusterError(
        'CREDENTIAL_PLUGIN_FAILED',
        `The credential plugin ${command} failed: ${reasonOf(cause)}.`,
      );
    }
    return {
      cert: filled.cert,
      key: filled.key,
      token: filled.headers.Authorization?.replace('Bearer ', ''),
    };
  };
}
