// client-go's protocol for credential plugins.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import {
  isMapping,
  messageOf,
  parseYaml,
  printable,
  redact,
  systemCodeOf,
  throwIfAborted,
  type Logger,
} from '@winnode/core';
import { clusterError } from './errors.js';
import { isKeyPair, isToken, type Credential, type CredentialSource } from './credential.js';
import type { KubeconfigEntry } from './kubeconfig-entry.js';

/** Where a kubeconfig's credential plugin meets the user. */
export interface PluginTerminal {
  /** Gets the plugin's stderr as it comes, since a prompt ends no line. */
  write(text: string): void;
  /** Whether the plugin may read this process's standard input. */
  interactive: boolean;
}

export interface PluginOptions {
  logger?: Logger;
  terminal?: PluginTerminal;
}

const apiVersions = ['v1', 'v1beta1'].map((version) => `client.authentication.k8s.io/${version}`);
const maxOutputLength = 1024 * 1024;
const maxQuoted = 500;

function isInteractive(plugin: KubeconfigEntry, terminal: PluginTerminal | undefined): boolean {
  const mode = plugin.text('interactiveMode') ?? 'IfAvailable';
  if (!['Never', 'IfAvailable', 'Always'].includes(mode)) {
    plugin.warn('interactiveMode', 'is not Never, IfAvailable or Always, so the plugin can ask nothing');
    return false;
  }
  if (mode === 'Always' && !terminal?.interactive) {
    plugin.warn('interactiveMode', 'is Always, but the plugin runs with no terminal');
  }
  return mode !== 'Never' && terminal?.interactive === true;
}

export class ExecPlugin implements CredentialSource {
  readonly #plugin: KubeconfigEntry;
  readonly #command: string;
  readonly #interactive: boolean;
  readonly #env: Record<string, string> = {};
  readonly #options: PluginOptions;
  #stderr = '';

  /** `cluster` is for a plugin with provideClusterInfo. */
  constructor(plugin: KubeconfigEntry, cluster: object, options: PluginOptions) {
    const command = plugin.text('command');
    if (!command) throw plugin.invalid('exec', 'has no command');
    const apiVersion = plugin.text('apiVersion');
    if (!apiVersions.includes(apiVersion ?? '')) {
      plugin.warn('apiVersion', `should be ${apiVersions.join(' or ')}`);
    }
    this.#plugin = plugin;
    this.#options = options;
    this.#command = /[/\\]/.test(command) ? plugin.resolve(command) : command;
    this.#interactive = isInteractive(plugin, options.terminal);
    for (const variable of plugin.list('env')) {
      const { name, value } = (variable ?? {}) as { name?: string; value?: string | number | boolean };
      if (name) this.#env[name] = String(value ?? '');
      else plugin.warn('env', 'has an entry with no name, which is not used');
    }
    const spec = {
      cluster: plugin.fields.provideClusterInfo ? cluster : undefined,
      interactive: this.#interactive,
    };
    this.#env.KUBERNETES_EXEC_INFO = JSON.stringify({ kind: 'ExecCredential', apiVersion, spec });
  }

  get waitingFor(): string {
    return `The credential plugin ${this.#command} had given no credential yet.${this.#lastWords}`;
  }

  async fetch(signal: AbortSignal): Promise<Credential> {
    const output = await this.#run(signal);
    // No message quotes the output, which may be the secret itself.
    const answer = await parseYaml(output, 'The output').catch(() => undefined);
    if (!isMapping(answer) || !isMapping(answer.status)) throw this.#failure('it printed no ExecCredential');
    if (answer.apiVersion !== this.#plugin.text('apiVersion')) {
      this.#plugin.warn('apiVersion', 'is not the one that the plugin answers with');
    }
    const { status } = answer;
    const [token, cert, key, expiry] = [
      status.token,
      status.clientCertificateData,
      status.clientKeyData,
      status.expirationTimestamp,
    ].map((value) => (typeof value === 'string' && value.trim()) || undefined);
    if (!token && !cert && !key) throw this.#failure('it gave neither a token nor a certificate');
    if (token && !isToken(token)) throw this.#failure('its token is not one word of ASCII');
    if ((cert ?? key) && !isKeyPair(cert, key)) throw this.#failure('its certificate and key are not a pair');
    return { authorization: token && `Bearer ${token}`, cert, key, expiresAt: Date.parse(expiry ?? '') };
  }

  async #run(signal: AbortSignal): Promise<string> {
    const { terminal, logger } = this.#options;
    const child = spawn(this.#command, this.#plugin.list('args').map(String), {
      env: { ...process.env, ...this.#env },
      stdio: [this.#interactive ? 'inherit' : 'ignore', 'pipe', 'pipe'],
    });
    let output = '';
    this.#stderr = '';
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      if (output.length < maxOutputLength) output += text;
    });
    child.stderr?.setEncoding('utf8').on('data', (raw: string) => {
      const text = printable(redact(stripVTControlCharacters(raw).replace(/\r\n?/g, '\n')));
      this.#stderr = (this.#stderr + text).slice(-maxQuoted);
      if (terminal) return terminal.write(text);
      for (const line of text.split('\n')) if (line.trim()) logger?.warn(`${this.#command}: ${line}`);
    });
    try {
      await once(child, 'close', { signal });
    } catch (cause) {
      // A browser that the plugin started may hold its pipes open.
      for (const pipe of child.stdio) pipe?.destroy();
      child.kill();
      throwIfAborted(signal);
      if (systemCodeOf(cause) !== 'ENOENT') throw this.#failure(messageOf(cause));
      const hint = this.#plugin.text('installHint');
      throw this.#failure('it is not installed, or not on the PATH', hint && printable(hint));
    } finally {
      if (/[^\n]$/.test(this.#stderr)) terminal?.write('\n');
    }
    if (child.exitCode === 0) return output;
    throw this.#failure(`it ended with status ${child.exitCode ?? child.signalCode}`);
  }

  get #lastWords(): string {
    const words = this.#stderr.replace(/\s+/g, ' ').trim();
    return words && ` It said: "${words}"`;
  }

  #failure(reason: string, hint?: string): Error {
    const message = `The credential plugin ${this.#command} failed: ${reason}.${this.#lastWords}`;
    return clusterError('CREDENTIAL_PLUGIN_FAILED', message, { hint });
  }
}
