// What docs/library.md promises to a project that has installed only the root package.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { readPages } from '../../scripts/docs/pages.js';
import { root } from '../support/winnode.js';
import { compile, compileFiles, run } from './scratch.js';

const ts = createRequire(import.meta.url)('typescript');

// The lab's pages show the project's own tests, and the cli's README says that it is installed separately.
const isForOthers = ({ where, code }) => /from '\.\.\//.test(code) || where.startsWith('tools/cli/');

export async function expectSnippetsToWork(project: string) {
  const snippets = readPages()
    .flatMap(({ blocks }) => blocks)
    .filter((block) => ['ts', 'typescript'].includes(block.language) && !isForOthers(block));
  const examples = ['controller.ts', 'libraries.ts'].map((name) => ({
    where: name,
    code: readFileSync(join(root, 'examples', name), 'utf8'),
  }));
  const nameOf = ({ where }) => where.replace(/\W/g, '-');
  const all = [...snippets, ...examples];
  for (const each of all) writeFileSync(join(project, `${nameOf(each)}.ts`), each.code);
  await compileFiles(
    project,
    all.map((each) => `${nameOf(each)}.ts`),
  );

  // The others would dial a host.
  const runnable = snippets.filter(({ code }) => code.includes("from 'winnode/testing'"));
  expect(runnable.map(({ where }) => where.split(':')[0])).toEqual(
    expect.arrayContaining(['docs/library.md', 'tools/testing/README.md']),
  );
  for (const each of runnable) await run(project, process.execPath, `${nameOf(each)}.js`);
}

export async function expectCompletions(project: string, libraries: string[]) {
  const source = `import { isWinnodeError, WinnodeError, type KnownErrorCode } from 'winnode/core';
    import type { HostResult } from 'winnode/fleet';
    export const isOf = (error: unknown, code: string) => isWinnodeError(error, code) || isWinnodeError(error, '');
    export const has = ({ error }: HostResult, code: string) => error?.code === code || error?.code === '';
    export const own = (error: WinnodeError<string>): WinnodeError => error;
    // @ts-expect-error This type takes no other string.
    export const mistyped: KnownErrorCode = 'HOST_BUZY';
    ${libraries.map((name) => `import * as ${name}Library from 'winnode/${name}';`).join('\n')}
    const libraries: object[] = [${libraries.map((name) => `${name}Library`).join()}];
    console.log(libraries.flatMap((each) => Object.keys(('errorCatalog' in each && each.errorCatalog) || {})).join());`;
  await compile(project, source);
  const codes = new Set((await run(project, process.execPath, 'consumer.js')).split(','));
  expect(codes).toContain('HOST_KEY_CHANGED');

  const path = join(project, 'consumer.ts');
  const editor = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCompilationSettings: () => ({ strict: true, module: ts.ModuleKind.NodeNext }),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
    getScriptFileNames: () => [path],
    getScriptVersion: () => '1',
    getScriptSnapshot: (name: string) => ts.ScriptSnapshot.fromString(ts.sys.readFile(name) ?? ''),
  });
  for (const before of ["isWinnodeError(error, '", "error?.code === '"]) {
    const { entries } = editor.getCompletionsAtPosition(path, source.indexOf(before) + before.length, {});
    // An editor also offers the text that is there already, which is empty.
    expect(new Set(entries.map(({ name }) => name).filter(Boolean))).toEqual(codes);
  }
}
