import {
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { findProgram } from '../../scripts/lab-programs.js';
import { startLab } from '../lab/index.js';
import { isolatedEnv, nodeOf, root, start } from '../support/winnode.js';
import { expectCompletions, expectSnippetsToWork } from './manual.js';
import { compile, copyRepository, projectWith, readJson, run } from './scratch.js';

jest.setTimeout(900_000);

const names = readdirSync(join(root, 'tools'));
const libraries = names.filter((name) => name !== 'cli');
const nodeTypes = '@types/node@20';
const importPattern = /(?:^(?:import|export|\}).* from |\bimport\()["']((?:@[\w-]+\/)?[\w-]+)["'/]/gm;

let scratch, repository, lab, rootTarball;
let hostsUsed = 0;

const manifestOf = (name) => readJson(repository, 'tools', name, 'package.json');
const tarballOf = (name) => join(scratch, 'packed', `winnode-${name}-${manifestOf(name).version}.tgz`);

beforeAll(async () => {
  scratch = realpathSync(mkdtempSync(join(tmpdir(), 'winnode-packages-')));
  repository = join(scratch, 'repository');
  await copyRepository(repository);
  // Before any set-up.
  rootTarball = join(repository, await run(repository, 'npm', 'pack', '--silent'));

  // Those that wait for a release would give other packages new versions too.
  for (const name of readdirSync(join(repository, '.changeset')).filter((each) => each.endsWith('.md')))
    rmSync(join(repository, '.changeset', name));
  writeFileSync(join(repository, '.changeset', 'one.md'), "---\n'@winnode/service': patch\n---\n\nA fix.\n");
  await run(repository, 'npm', 'run', 'changeset', '--', 'version');
  await run(repository, 'npm', 'run', 'pack', '--', join(scratch, 'packed'));
  // Nothing that is installed below can lean on this build.
  for (const folder of ['node_modules', 'dist', 'powershell', 'payload'])
    rmSync(join(repository, folder), { recursive: true });
  lab = await startLab({ hosts: 5, cluster: 'kubeadm' });
});
afterAll(async () => {
  await lab?.stop();
  rmSync(scratch, { recursive: true, force: true });
});

async function output(program, ...args) {
  const { code, stdout, stderr } = await start(program, args, isolatedEnv(lab)).finished;
  expect(code === 0 || `${stdout}${stderr}`).toBe(true);
  return stdout.trim();
}

async function expectBootstrap(...command) {
  const { target, nodeName } = lab.hosts[hostsUsed++];
  await output(...command, target, '-c', lab.config);
  expect(await nodeOf(lab, nodeName)).toMatchObject({ ready: true });
}

/** Imports every library, and joins a host through them. */
async function expectEmbedding(project, scope) {
  const { target, nodeName } = lab.hosts[hostsUsed++];
  await compile(
    project,
    `${libraries.map((name) => `export * as ${name}Library from '${scope}/${name}';`).join('\n')}
    import { bootstrap, readConfig } from '${scope}/bootstrap';
    const options = await readConfig({ path: ${JSON.stringify(lab.config)} });
    // @ts-expect-error The declarations are real ones, not any.
    void options.ssh?.noSuchOption;
    console.log((await bootstrap({ ...options, hosts: ['${target}'] })).hosts[0]?.nodeName);`,
  );
  expect(await output(process.execPath, join(project, 'consumer.js'))).toBe(nodeName);
  expect(await nodeOf(lab, nodeName)).toMatchObject({ ready: true });
}

describe('the root package, installed globally', () => {
  const bin = (name) => join(scratch, 'global', 'bin', name);
  beforeAll(() =>
    run(scratch, 'npm', 'install', '--global', '--prefer-offline', '--prefix', 'global', rootTarball),
  );

  test('joins a host', () => expectBootstrap(bin('winnode'), 'bootstrap'));

  test("has every tool's bins", async () => {
    expect(await output(bin('winnode'), '--version')).toBe(readJson(root, 'package.json').version);
    for (const name of libraries.flatMap((tool) => Object.keys(manifestOf(tool).bin ?? {})))
      expect(await output(bin(name), '--help')).toContain(`Usage: ${name} `);
  });

  test('completes in bash and in PowerShell', async () => {
    const path = `PATH=${bin('')}:${isolatedEnv(lab).PATH}`;
    const bash = `source <(winnode completion bash); COMP_WORDS=(winnode-node un); COMP_CWORD=1
      $(complete -p winnode-node | grep -o '_winnode') winnode-node un; echo "\${COMPREPLY[@]}"`;
    expect(await output('env', path, 'bash', '-c', bash)).toBe('uncordon');
    const powershell = `winnode completion powershell | Out-String | Invoke-Expression
      foreach ($line in 'winnode payload ', 'winnode reset --dry') { (TabExpansion2 $line $line.Length).CompletionMatches.CompletionText }`;
    const quiet = [
      'POWERSHELL_TELEMETRY_OPTOUT=1',
      'POWERSHELL_UPDATECHECK=Off',
      'DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1',
    ];
    expect(
      await output('env', path, ...quiet, findProgram('pwsh'), '-NoProfile', '-Command', powershell),
    ).toBe('fetch\nlock\nverify\n--dry-run');
  });
});

describe('the root package, installed in a project', () => {
  let project;
  beforeAll(async () => {
    project = await projectWith(join(scratch, 'from-tarball'), rootTarball, nodeTypes);
  });

  test("compiles the manual's TypeScript, and runs its unit tests", () => expectSnippetsToWork(project));
  test("has an editor complete every package's error codes", () => expectCompletions(project, libraries));
});

describe('the repository, installed with git', () => {
  let project;
  beforeAll(async () => {
    project = await projectWith(join(scratch, 'from-git'), `git+file://${repository}`, nodeTypes);
  });

  test('joins a host', () => expectBootstrap(join(project, 'node_modules', '.bin', 'winnode-bootstrap')));
  test('gives a strict program the libraries', () => expectEmbedding(project, 'winnode'));
});

describe('the separate packages', () => {
  let project;
  const installed = (name, ...path) => join(project, 'node_modules', '@winnode', name, ...path);
  beforeAll(async () => {
    project = await projectWith(join(scratch, 'separate'), ...names.map(tarballOf), nodeTypes);
  });

  test('join a host', () => expectBootstrap(join(project, 'node_modules', '.bin', 'winnode'), 'bootstrap'));
  test('give a strict program the libraries', () => expectEmbedding(project, '@winnode'));

  test.each(names)('%s has its README and licence, and depends on just what it imports', (name) => {
    expect(readdirSync(installed(name))).toEqual(expect.arrayContaining(['README.md', 'LICENSE']));
    const imported = readdirSync(installed(name), { recursive: true })
      .filter((file) => /^(?:bin|dist)\/.*\.[jt]s$/.test(file))
      .flatMap((file) => [...readFileSync(installed(name, file), 'utf8').matchAll(importPattern)])
      .map((match) => match[1]);
    const { dependencies, peerDependenciesMeta } = readJson(installed(name, 'package.json'));
    expect([...new Set(imported)].sort()).toEqual(
      Object.keys({ ...dependencies, ...peerDependenciesMeta }).sort(),
    );
    for (const [dependency, range] of Object.entries(dependencies).filter(
      ([key]) => !key.startsWith('@winnode/'),
    ))
      expect(readJson(root, 'package.json').dependencies).toHaveProperty([dependency], range);
  });

  test('one tool installs alone, with its scripts and its own version', async () => {
    const needed = ['connect', 'core', 'service'];
    const alone = await projectWith(join(scratch, 'alone'), ...needed.map(tarballOf));
    expect(readdirSync(join(alone, 'node_modules', '@winnode'))).toEqual(needed);
    expect(existsSync(join(alone, 'node_modules', '@kubernetes'))).toBe(false);

    const bin = (name) => join(alone, 'node_modules', '.bin', `winnode-${name}`);
    const versionHere = (name) => readJson(root, 'tools', name, 'package.json').version;
    expect(await output(bin('service'), '--version')).toBe(manifestOf('service').version);
    expect(manifestOf('service').version).not.toBe(versionHere('service'));
    expect(await output(bin('connect'), '--version')).toBe(versionHere('connect'));
    const login = [lab.hosts[0].nodeName, '-F', lab.sshConfig];
    expect(await output(bin('service'), 'status', ...login, 'sshd')).toMatch(/running/i);
    const withConfig = start(
      bin('service'),
      ['status', ...login, 'sshd', '-c', lab.config],
      isolatedEnv(lab),
    );
    expect(await withConfig.finished).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('@winnode/fleet'),
    });
  });
});

test('the lockfile names no host', () => {
  expect(readFileSync(join(root, 'pnpm-lock.yaml'), 'utf8')).not.toMatch(
    /tarball:|registry:|resolution:.*:\/\//,
  );
});
