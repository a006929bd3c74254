// Every text in the tools' source that names a command or a page, as each kind of install would print it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { loadTools } from '@winnode/cli';
import ts from 'typescript';
import { libraries, root, rootManifest } from '../../scripts/workspace.js';
import {
  commandsByPackage,
  fitAdvice,
  fitAdviceInJson,
  setInstallation,
} from '../../tools/core/src/cli/advice.js';

const tools = await loadTools();
const commands = tools.flatMap((tool) => tool.commands.map(({ name }) => name));
const page = /(?<![\w/.-])(?:docs|examples)\/[\w/-]+\.\w+|\bREADME\.md/g;
const binsOf = ({ manifest }) => Object.keys(manifest.bin ?? {}).map((bin) => bin.replace('winnode-', ''));

/** String literals, with X for each value that is put into one. */
function textsIn(path) {
  const source = readFileSync(path, 'utf8');
  if (!/winnode [a-z]|docs\/|examples\/|README/.test(source)) return [];
  const texts = [];
  const visit = (node) => {
    if (ts.isStringLiteralLike(node)) texts.push(node.text);
    if (ts.isTemplateExpression(node))
      texts.push(
        [node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join('X'),
      );
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(path, source, ts.ScriptTarget.Latest));
  return texts;
}

const texts = libraries.flatMap(({ folder }) =>
  readdirSync(join(folder, 'src'), { recursive: true })
    .filter((name) => /(?<!\.test)\.ts$/.test(name))
    .flatMap((name) => textsIn(join(folder, 'src', name))),
);
const namingPages = texts.filter((text) => text.match(page));

function installAlone(names) {
  const tool = { version: '1', commands: names.map((name) => ({ name })) };
  setInstallation({ version: '1', tools: [tool], standalone: true });
}

afterEach(() => setInstallation(undefined));

test("the list of each package's commands is that of its bins", () => {
  const withBins = libraries.filter((library) => binsOf(library).length > 0);
  expect(Object.entries(commandsByPackage).map(([name, list]) => [name, list.toSorted()])).toEqual(
    withBins.map((library) => [library.name, binsOf(library).toSorted()]),
  );
});

test('each command that a text tells the user to run exists', () => {
  const named = texts.flatMap((text) => [
    ...text.matchAll(/(?:`|\b[Rr]un:? )winnode (?!where )([a-z]+(?: [a-z]+)?)/g),
  ]);
  expect(named.length).toBeGreaterThan(50);
  const exists = (words) =>
    commands.some((name) => `${words} `.startsWith(`${name} `) || name.startsWith(`${words} `));
  expect(named.map(([, words]) => words).filter((words) => !exists(words))).toEqual([]);
});

test('the root package ships each page that is named, and gives its full path', () => {
  setInstallation({ version: '1', tools, manualFolder: root });
  expect(namingPages.length).toBeGreaterThan(3);
  for (const text of namingPages) {
    for (const name of text.match(page)) {
      expect(rootManifest.files).toContain(name.split('/')[0]);
      expect([name, existsSync(join(root, name))]).toEqual([name, true]);
      expect(fitAdvice(text)).toContain(`See ${join(root, name)}`);
    }
  }
});

test('an install without the manual names no page, and still gives advice', () => {
  setInstallation({ version: '1', tools, manualFolder: join(root, 'tools', 'cli') });
  expect(namingPages.map(fitAdvice).filter((text) => text.match(page) || !/\w\.$/.test(text))).toEqual([]);
});

test.each(Object.entries(commandsByPackage))(
  '%s alone names its own bins, or the package to install',
  (_, own) => {
    installAlone(own);
    const all = Object.values(commandsByPackage).flat();
    const unfit = texts.filter((text) => {
      const fitted = fitAdvice(text);
      const named = [...text.matchAll(/\bwinnode ([a-z]+)\b/g)]
        .map(([, word]) => word)
        .filter((word) => all.includes(word));
      return named.some(
        (word) =>
          fitted.includes(`winnode ${word} `) ||
          fitted.includes(`To get winnode-${word},`) === own.includes(word),
      );
    });
    expect(unfit).toEqual([]);
  },
);

test("hints in JSON are fitted, and the user's own text is not", () => {
  installAlone(['feature', 'reboot']);
  const result = {
    stdout: 'Run winnode reboot.',
    warnings: ['It is old. See docs/ssh.md.'],
    error: { hint: 'Run `winnode exec vm`, then winnode reboot. winnode cannot read docs/mine.md.' },
  };
  expect(JSON.parse(JSON.stringify(result, fitAdviceInJson))).toEqual({
    stdout: 'Run winnode reboot.',
    warnings: ['It is old.'],
    error: {
      hint: 'Run `winnode-exec vm`, then winnode-reboot. winnode cannot read docs/mine.md. To get winnode-exec, install @winnode/connect.',
    },
  });
});
