import { on } from 'node:events';
import type { Duplex } from 'node:stream';
import { promisify } from 'node:util';
import { messageOf, raceAbort, withDeadline } from '@winnode/core';
import ssh2, { type AnyAuthMethod, type ParsedKey } from 'ssh2';
import type { ConnectOptions } from '../options.js';
import type { HostSettings } from '../resolve/host-settings.js';
import { withCertificate } from './certificate-login.js';
import { parseCertificate, type Certificate } from './certificate.js';
import { sshString, WireReader } from './ssh-wire.js';
import type { UserCertificate } from './user-certificates.js';

export interface LoginKey {
  publicKey: Buffer;
  /** Set if the key is offered with one. */
  certificate?: UserCertificate;
  method(username: string, certificate: Certificate | undefined): AnyAuthMethod;
}

const windowsAgentPipe = '\\\\.\\pipe\\openssh-ssh-agent';
const listTimeoutMs = 5000;
const requestIdentities = 11;

function agentPath(settings: HostSettings, options: ConnectOptions): string | undefined {
  if (options.agent !== undefined) return options.agent || undefined;
  const directive = settings.find('identityagent');
  const configured = directive && settings.wordOf(directive);
  if (!directive || !configured || configured === 'SSH_AUTH_SOCK') {
    return process.env.SSH_AUTH_SOCK ?? (process.platform === 'win32' ? windowsAgentPipe : undefined);
  }
  if (configured === 'none') return undefined;
  return /^\$\w+$/.test(configured)
    ? process.env[configured.slice(1)]
    : settings.expand(directive, configured);
}

/** ssh2's own listing leaves out certificates. */
async function listIdentities(path: string, signal: AbortSignal): Promise<Buffer[]> {
  const agent = ssh2.createAgent(path) as unknown as {
    getStream(done: (error: Error | null, stream: Duplex) => void): void;
  };
  const stream = await raceAbort(promisify(agent.getStream.bind(agent))(), signal);
  try {
    stream.write(sshString(Buffer.of(requestIdentities)));
    let answer = Buffer.alloc(0);
    for await (const [chunk] of on(stream, 'data', { signal, close: ['close'] })) {
      answer = Buffer.concat([answer, chunk as Buffer]);
      if (answer.length >= 4 && answer.length >= 4 + answer.readUInt32BE()) break;
    }
    const reader = new WireReader(new WireReader(answer).string());
    reader.bytes(5); // The message's type, and the count.
    const blobs: Buffer[] = [];
    for (; !reader.isAtEnd; reader.string()) blobs.push(reader.string());
    return blobs;
  } finally {
    stream.destroy();
  }
}

function agentKey(path: string, blob: Buffer): LoginKey | undefined {
  const own = parseCertificate(blob);
  const publicKey = own?.key ?? blob;
  const key = ssh2.utils.parseKey(publicKey);
  if (!('getPublicSSH' in key)) return undefined;
  return {
    publicKey,
    certificate: own && { ...own, label: 'A certificate in the agent' },
    // It offers this one key, so that the order of keys stays ours, and signs under the name that the agent knows.
    method(username, certificate) {
      const agent = ssh2.createAgent(path);
      const sign = agent.sign.bind(agent) as (key: ParsedKey, ...rest: unknown[]) => void;
      agent.getIdentities = (callback) => callback(undefined, [withCertificate(key, certificate)]);
      agent.sign = (_offered: unknown, ...rest: unknown[]) => sign(withCertificate(key, own), ...rest);
      return { type: 'agent', username, agent };
    },
  };
}

/** An agent that is gone is no error: SSH_AUTH_SOCK often outlives its session. `notes` gets what is passed over. */
export async function listAgentKeys(
  settings: HostSettings,
  options: ConnectOptions,
  notes: string[],
): Promise<LoginKey[]> {
  const path = agentPath(settings, options);
  if (!path) return [];
  try {
    const deadline = { timeoutMs: listTimeoutMs, what: 'Listing its keys' };
    const blobs = await withDeadline(deadline, (signal) => listIdentities(path, signal));
    const keys = blobs.flatMap((blob) => agentKey(path, blob) ?? []);
    if (keys.length < blobs.length)
      notes.push('The agent has a hardware or other key that winnode cannot use.');
    return keys;
  } catch (error) {
    const problem = `The SSH agent at ${path} is not used: ${messageOf(error)}`.replace(/\.?$/, '.');
    options.logger?.debug(problem);
    if (path !== windowsAgentPipe) notes.push(problem);
    return [];
  }
}
