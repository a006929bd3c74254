// A copy of the repository and projects beside it, all outside the checkout.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root } from '../support/winnode.js';

// `npm run` adds the checkout's own programs to PATH, and describes the checkout in variables.
const userEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(?:npm_(?!config_)|npm_config_(?:local_prefix|loglevel)$|INIT_CWD$|NODE_PATH$)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(':')
    .filter((folder) => !folder.includes('node_modules'))
    .join(':'),
};

export async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  try {
    return (
      await promisify(execFile)(program, args, { cwd, env: userEnv, maxBuffer: 2 ** 26 })
    ).stdout.trim();
  } catch (error) {
    throw new Error(`${error.message}${error.stdout}`, { cause: error });
  }
}

export const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** What a fresh clone would hold if the working tree were committed. */
export async function copyRepository(folder: string): Promise<void> {
  const files = await run(root, 'git', 'ls-files', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\n').filter((name) => existsSync(join(root, name))))
    cpSync(join(root, file), join(folder, file));
  await run(folder, 'git', 'init', '--initial-branch=main');
  await run(folder, 'git', 'add', '.');
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  await run(folder, 'git', ...author, 'commit', '--quiet', '--message=Copy');
}

export async function projectWith(folder: string, ...specs: string[]): Promise<string> {
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  await run(folder, 'npm', 'install', '--prefer-offline', ...specs);
  return folder;
}

/** Compiles `source` in a project as strictly as a user might, its libraries' declarations included. */
export function compile(project: string, source: string): Promise<string> {
  writeFileSync(join(project, 'consumer.ts'), source);
  return compileFiles(project, ['consumer.ts']);
}

export function compileFiles(project: string, files: string[]): Promise<string> {
  const strict = ['--strict', '--exactOptionalPropertyTypes', '--module', 'nodenext', '--target', 'es2023'];
  const tsc = join(root, 'node_modules', 'typescript', 'bin', 'tsc');
  return run(project, process.execPath, tsc, ...strict, '--types', 'node', ...files);
}
