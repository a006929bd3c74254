import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, readText } from '@winnode/core';
import { KnownHosts } from '../login/known-hosts.js';
import type { ConnectOptions } from '../options.js';
import { wordsOf } from './config-file.js';
import type { HostSettings } from './host-settings.js';
import { homeFolder, systemSshFolder, toTextSource, warnOnce } from './local-files.js';

const commandLimits = { timeout: 10_000, maxBuffer: 32 * 1024 * 1024, windowsHide: true };

/** It runs before the dial, with no shell, as ssh runs it to choose a key type. */
async function addCommandOutput(knownHosts: KnownHosts, settings: HostSettings): Promise<void> {
  const [directive] = settings.all('knownhostscommand');
  if (!directive || directive.text.toLowerCase() === 'none') return;
  try {
    if (/%[fKt]/.test(directive.text)) throw new Error('winnode cannot fill in %f, %K or %t');
    const tokens = { ...settings.tokens, H: knownHosts.name, I: 'HOSTNAME' };
    const [program = '', ...args] = wordsOf(directive).map((word) =>
      settings.expand(directive, word, tokens),
    );
    const running = promisify(execFile)(program, args, commandLimits);
    running.child.stdin?.end();
    knownHosts.include((await running).stdout, "KnownHostsCommand's output");
  } catch (error) {
    // Node's own message repeats the command, which may hold a secret.
    const { code, signal } = error as { code?: string | number; signal?: string };
    const reason = (code ?? signal) ? `it ended with ${code ?? signal}` : messageOf(error);
    settings.warn(directive, `has a KnownHostsCommand that is not used: ${reason}`);
  }
}

async function addRevokedKeys(knownHosts: KnownHosts, settings: HostSettings): Promise<void> {
  const [directive] = settings.all('revokedhostkeys');
  if (!directive) return;
  try {
    for (const path of settings.paths('revokedhostkeys') ?? []) {
      const text = await readText({ path }, 'The file');
      knownHosts.include(text.replace(/^[ \t]*(?=[^\s#])/gm, '@revoked * '), path);
    }
  } catch (error) {
    const problem = `has RevokedHostKeys that are not checked. ${messageOf(error)}`;
    settings.warn(directive, `${problem} winnode reads a list of public keys there, and no binary KRL`);
  }
}

/** All that the user's files and commands say about one host's keys. */
export async function knownHostsOf(settings: HostSettings, options: ConnectOptions): Promise<KnownHosts> {
  const { hostname, port } = settings.endpoint;
  const alias = settings.word('hostkeyalias')?.toLowerCase();
  const host = {
    name: alias ?? hostname,
    port: alias ? 22 : port,
    hashed: settings.isOn('hashknownhosts') ?? false,
    warn: (message: string): void => warnOnce(options, message),
  };
  const files = (keyword: string, standard: string): { path: string }[] =>
    (settings.paths(keyword) ?? [standard, `${standard}2`]).map((path) => ({ path }));
  const knownHosts = await (options.knownHosts === undefined
    ? KnownHosts.read(
        host,
        files('userknownhostsfile', join(homeFolder(options), '.ssh', 'known_hosts')),
        files('globalknownhostsfile', join(systemSshFolder(), 'ssh_known_hosts')),
      )
    : KnownHosts.read(host, [toTextSource(options.knownHosts, options)], []));
  await addCommandOutput(knownHosts, settings);
  await addRevokedKeys(knownHosts, settings);
  return knownHosts;
}
