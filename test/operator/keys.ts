import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../scripts/lab-programs.js';
import { KEY_FILE } from '../lab/standins/openssh.js';
import { winnodeJson } from '../support/winnode.js';

export function makeKey(lab, name, { type = 'ed25519', comment = name } = {}) {
  const path = join(lab.dir, name);
  execFileSync(findProgram('ssh-keygen'), ['-q', '-t', type, '-N', '', '-C', comment, '-f', path]);
  return { path, pub: `${path}.pub`, line: readFileSync(`${path}.pub`, 'utf8').trim() };
}

export const keyFileOf = (host) => readFileSync(host.localPath(KEY_FILE), 'utf8');

/** 'ok', or the code of the error. */
export async function logIn(lab, host, { path }, ...flags) {
  const login = ['-i', path, '--known-hosts', lab.knownHosts, '--login-wait', '0', ...flags];
  return (await winnodeJson(lab, ['connect', host.target, ...login])).outcome.split(':')[0];
}
