// Usage: node --import tsx test/compat/record.ts golden|fixtures. It runs the released commit, never the working tree.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { format } from 'prettier';
import { nodeOf } from '../support/winnode.js';
import { configBaseDir, configFile, fixturePath, leasePath, profiles, transportOver } from './fixtures.js';
import { startSite } from './lab/site.js';
import { goldenFile, runStory } from './lab/story.js';
import { buildReleased } from './released.js';

const released = await buildReleased();
const importFile = (path: string) => import(pathToFileURL(path).href);
const library = (name: string) => importFile(join(released.folder, 'tools', name, 'dist', 'index.js'));

function save(path: string, content: Buffer): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

const saveJson = (path: string, value) => save(path, Buffer.from(`${JSON.stringify(value, null, 2)}\n`));

async function recordNode(profile): Promise<void> {
  const { lab, host, old, payload, rendered, mustRun, render } = await startSite(profile, released.bin);
  const keep = (name: string, from: string) => save(fixturePath(profile, name), readFileSync(from));
  try {
    await render(released.bin);
    await mustRun(released.bin, 'bootstrap', ...old);
    keep('payload.lock.json', join(payload, 'payload.lock.json'));
    for (const name of readdirSync(rendered).filter((each) => /^(services.*|folders)\.json$/.test(each)))
      keep(name, join(rendered, name));
    for (const name of ['winnode.json', 'imported-cas.json', 'imported-images.json'])
      keep(name, host.localPath(`C:\\k\\${name}`));
    saveJson(fixturePath(profile, 'node-labels.json'), (await nodeOf(lab, host.nodeName)).metadata.labels);

    const [{ connect }, { inspectServices }] = [await library('connect'), await library('service')];
    const { services } = JSON.parse(readFileSync(host.localPath('C:\\k\\winnode.json'), 'utf8'));
    const connection = await connect(host.target, { ...host.login, sshConfig: 'none' });
    const { digests } = await inspectServices(connection, services).finally(() => connection.close());
    saveJson(fixturePath(profile, 'installed-services.json'), digests);
  } finally {
    await lab.stop();
  }
}

async function recordConfig(): Promise<void> {
  const { readConfig } = await library('bootstrap');
  const options = await readConfig({ path: configFile }, { baseDir: configBaseDir });
  saveJson(fixturePath('config-options.json'), options);
}

async function recordLease(): Promise<void> {
  // The file names its writer, which should not be whoever records.
  Object.assign(os, {
    hostname: () => 'workstation.example.com',
    userInfo: () => ({ username: 'engineer' }),
  });
  syncBuiltinESMExports();
  const core = await library('core');
  const files = new Map();
  const host = core.createHost(transportOver(files, core));
  await host.withLease({}, async () => save(fixturePath('lease.json'), files.get(leasePath)));
}

/** The names under an entry's heading in an API report. */
function reportedNames(report: string, specifier: string): string[] {
  const section = report.split(/^## /m).find((text) => text.startsWith(`\`${specifier}\``));
  const declaration = /^(?:\/\/ Exported as (\w+)\n.*|(?:type|interface|function|const|class) (\w+))/gm;
  return [...new Set([...section.matchAll(declaration)].map(([, alias, name]) => alias ?? name))];
}

async function recordExports(): Promise<void> {
  const { packages } = await importFile(join(released.folder, 'scripts', 'workspace.js'));
  const exported = {};
  for (const { name, entries } of packages) {
    const report = readFileSync(join(released.folder, 'api', `${name}.md`), 'utf8');
    for (const { specifier, built } of entries) {
      const values = Object.keys(await importFile(built));
      const types = reportedNames(report, specifier).filter((each) => !values.includes(each));
      exported[specifier] = { values, types };
    }
  }
  saveJson(fixturePath('exports.json'), exported);
}

async function recordStory(profile): Promise<void> {
  const scenes = JSON.stringify(await runStory(profile, released.bin));
  // Wide enough that each file of a plan takes one line.
  save(goldenFile(profile), Buffer.from(await format(scenes, { parser: 'json', printWidth: 260 })));
}

const [what] = process.argv.slice(2);
if (what === 'golden') {
  for (const profile of profiles) await recordStory(profile);
} else if (what === 'fixtures') {
  await recordConfig();
  await recordExports();
  for (const profile of profiles) await recordNode(profile);
  await recordLease();
} else {
  throw new Error('Say what to record: golden or fixtures.');
}
