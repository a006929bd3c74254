// A WindowsHost's spec as a host entry.
import { relative } from 'node:path';
import { coreError } from '@winnode/core';
import { readConfig, type HostEntry } from '@winnode/fleet';
import type { Input } from '../input.js';
import { sourceLabel, type WindowsHost } from '../resource.js';

/** Whoever may write a WindowsHost could otherwise have the operator's own token sent to their server as a password. */
function refuseOtherFiles({ ssh = {} }: HostEntry, baseDir: string): void {
  const sources = [ssh.identity, ssh.password, ssh.passphrase].flat();
  for (const each of sources) {
    const path = typeof each === 'object' && 'path' in each ? each.path : each;
    if (typeof path === 'string' && /^\.\.(?:[\\/]|$)|^[A-Za-z]:/.test(relative(baseDir, path)))
      throw coreError('BAD_INPUT', `A WindowsHost may name only files in ${baseDir}, and ${path} is not.`);
  }
}

export async function entryOf(
  { metadata, spec }: WindowsHost,
  { config, source, baseDir }: Input,
): Promise<HostEntry> {
  const listed =
    metadata.labels?.[sourceLabel] === source && config.hosts.find(({ target }) => target === spec.target);
  if (listed) return listed;
  const { hosts } = await readConfig({ content: JSON.stringify({ version: 1, hosts: [spec] }) }, { baseDir });
  refuseOtherFiles(hosts[0]!, baseDir);
  return hosts[0]!;
}
