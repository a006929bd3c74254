// What the recorder and the tests share: where fixtures are, and a host that is only a set of files.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { releasedCommit } from './released.js';

const folder = fileURLToPath(new URL('fixtures', import.meta.url));

export const profiles = ['kubeadm', 'openshift'] as const;
export const configFile = join(folder, 'winnode.yaml');
export const configBaseDir = '/srv/fleet';
export const trustedCaFile = join(folder, 'trusted-ca.crt');
export const leasePath = 'C:\\ProgramData\\winnode\\lease.json';

export const fixturePath = (...names: string[]) => join(folder, releasedCommit, ...names);
export const fixtureText = (...names: string[]) => readFileSync(fixturePath(...names), 'utf8');
export const fixtureJson = (...names: string[]) => JSON.parse(fixtureText(...names));

/** Enough of a Transport for the host's lease. `core` is the build of @winnode/core that will use it. */
export function transportOver(files: Map<string, Buffer>, core) {
  return {
    name: 'win-1',
    connected: true,
    files: {
      makeFolder: async () => {},
      read: async (path) => files.get(path),
      remove: async (path) => void files.delete(path),
      async write(path, content, { exclusive = false } = {}) {
        if (exclusive && files.has(path)) throw core.coreError('REMOTE_FILE_FAILED', `${path} exists.`);
        files.set(path, Buffer.from(content));
      },
    },
  };
}
