import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { findProgram } from '../../scripts/lab-programs.js';

/** Whom sshd runs as, which is also the only user that it can log in. */
export interface Account {
  user: string;
  sshd: string;
  sshdOptions: string[];
  spawnOptions: { uid?: number; gid?: number; env: NodeJS.ProcessEnv };
}

const unprivilegedId = 65534;

/**
 * A root sshd needs a system user and /var/empty. So under root it runs as a made-up account instead, from
 * copies in `folder`, since that account may not be able to enter the checkout.
 */
export function prepareAccount(folder: string): Account {
  const sshd = findProgram('sshd');
  if (process.getuid?.() !== 0) {
    return { user: userInfo().username, sshd, sshdOptions: [], spawnOptions: { env: {} } };
  }
  const copies = join(folder, 'programs');
  mkdirSync(copies);
  // The modes are set outright, since root's umask may close new files to others.
  chmodSync(copies, 0o755);
  const copy = (path: string): string => {
    copyFileSync(path, join(copies, basename(path)));
    chmodSync(join(copies, basename(path)), 0o755);
    return join(copies, basename(path));
  };
  const helpers = Object.entries({ SshdSessionPath: 'sshd-session', SshdAuthPath: 'sshd-auth' })
    .map(([option, name]) => ({ option, path: join(dirname(sshd), '..', 'libexec', name) }))
    .filter(({ path }) => existsSync(path));
  const libraries = execFileSync('ldd', [sshd, ...helpers.map(({ path }) => path)], { encoding: 'utf8' });
  new Set(libraries.match(/(?<==> )\S+\/\.\.\/lib\/\S+/g)).forEach(copy);
  writeFileSync(join(folder, 'passwd'), `tester:x:${unprivilegedId}:${unprivilegedId}::${folder}:/bin/sh\n`);
  writeFileSync(join(folder, 'group'), `tester:x:${unprivilegedId}:\n`);
  for (const name of ['passwd', 'group']) chmodSync(join(folder, name), 0o644);
  const env = {
    LD_LIBRARY_PATH: copies,
    LD_PRELOAD: copy(findProgram('../lib/libnss_wrapper.so')),
    NSS_WRAPPER_PASSWD: join(folder, 'passwd'),
    NSS_WRAPPER_GROUP: join(folder, 'group'),
  };
  return {
    user: 'tester',
    sshd: copy(sshd),
    sshdOptions: helpers.map(({ option, path }) => `${option} ${copy(path)}`),
    spawnOptions: { uid: unprivilegedId, gid: unprivilegedId, env },
  };
}
