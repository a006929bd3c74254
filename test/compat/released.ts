// Builds the released commit from git, so that tests can run it beside the present code.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { extract } from 'tar';
import { root } from '../support/winnode.js';

export const releasedCommit = '3c23c93';

const run = promisify(execFile);

async function unpack(folder: string): Promise<void> {
  const file = join(folder, 'source.tar');
  await run('git', ['archive', '--output', file, releasedCommit], { cwd: root }).catch((cause) => {
    throw new Error(
      `git cannot give the released commit ${releasedCommit}, which these tests build. ` +
        `Run them in a git clone, after \`git fetch --unshallow\` if it is shallow.\n${cause.message}`,
    );
  });
  await extract({ file, cwd: folder });
  rmSync(file);
}

/** Its packages find each other by these links, and esbuild and every library in the checkout above. */
function linkPackages(folder: string): void {
  const scope = join(folder, 'node_modules', '@winnode');
  mkdirSync(scope, { recursive: true });
  for (const name of readdirSync(join(folder, 'tools')))
    symlinkSync(join('..', '..', 'tools', name), join(scope, name));
}

export async function buildReleased(): Promise<{ folder: string; bin: string }> {
  const folder = join(root, '.cache', `released-${releasedCommit}`);
  if (!existsSync(folder)) {
    mkdirSync(join(root, '.cache'), { recursive: true });
    const draft = mkdtempSync(`${folder}-`);
    try {
      await unpack(draft);
      linkPackages(draft);
      await run(process.execPath, ['scripts/build.js'], { cwd: draft });
      renameSync(draft, folder);
    } catch (error) {
      // Another test file may have finished the same build first.
      if (!existsSync(folder)) throw error;
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  return { folder, bin: join(folder, 'dist', 'winnode.js') };
}
