// The manual's examples and links. `npm run docs -- --check` compiles its TypeScript.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { loadTools } from '@winnode/cli';
import { parseYaml, validate } from '@winnode/core';
import { readPages } from '../../scripts/docs/pages.js';
import { configSchema } from '../../tools/fleet/src/config/schema.js';
import { parseInvocation } from '../../tools/core/src/cli/parse.js';

const pages = readPages();
const blocks = pages.flatMap((page) => page.blocks);
const tools = await loadTools();

const token = /#.*|\d?[<>]+&?|[|;&()\n]|(?:'[^']*'|"(?:\\.|[^"\\])*"|\$\([^)]*\)|\\.|[^\s|;&()<>'"\\])+/g;
const beforeProgram = /^(?:\w+=.*|\$|!|if|then|do|until|while|time|npx|node)$/s;
const unquote = (word) => word.replace(/'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/g, '$1$2$3');

/** The arguments of each call of winnode in a shell script. */
function winnodeCalls(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const word of script.replaceAll('\\\n', ' ').match(token) ?? []) {
    if (/^(?:#|\d?[<>]|[|;&()\n])/.test(word)) commands.push([]);
    else if (commands.at(-1).length > 0 || !beforeProgram.test(word)) commands.at(-1).push(unquote(word));
  }
  return commands.flatMap(([program = '', ...words]) => {
    const match = /^(?:dist\/winnode\.js|winnode(?:-([a-z]+))?)$/.exec(program);
    return match ? [match[1] ? [match[1], ...words] : words] : [];
  });
}

const parse = (words) => parseInvocation({ tools, version: '0' }, words);

describe('command lines', () => {
  const calls = blocks
    .filter(({ language }) => ['sh', 'bash', 'shell', 'console'].includes(language))
    .flatMap(({ where, code }) => winnodeCalls(code).map((words) => [where, words]));

  test('are found as a shell would find them, and a wrong one is refused', async () => {
    const script = `A=1 winnode-node wait \\\n 'a b' > out # winnode no\nsource <(winnode completion "$S") | cat winnode`;
    expect(winnodeCalls(script)).toEqual([
      ['node', 'wait', 'a b'],
      ['completion', '$S'],
    ]);
    expect(calls.length).toBeGreaterThan(50);
    await expect(parse(['bootstrap', 'vm', '--no-such-flag'])).rejects.toMatchObject({ code: 'USAGE' });
  });

  test.each(calls)('%s parses', async (_, words) => {
    await expect(parse(words)).resolves.toBeDefined();
  });

  test.each(tools.flatMap((tool) => tool.commands))(
    'the examples of $name are of that command',
    async (command) => {
      const examples = winnodeCalls((command.examples ?? []).join('\n'));
      expect(examples.length).toBeGreaterThanOrEqual(command.examples?.length ?? 0);
      for (const words of examples) expect((await parse(words)).command.name).toBe(command.name);
    },
  );
});

// A payload's lock and a file of services have a version too.
const configs = blocks.filter(
  ({ language, code }) =>
    language === 'yaml' && /^(?:#.*\n)*version: 1\b/.test(code) && !/^(?:services|components):/m.test(code),
);
test.each(configs)('the winnode.yaml at $where is valid', async ({ where, code }) => {
  expect(validate(configSchema, await parseYaml(code, where), where)).toMatchObject({ version: 1 });
});

/** As GitHub names them. */
function anchorsOf(path: string): string[] {
  const prose = pages.find((page) => page.path === path)?.prose ?? readFileSync(path, 'utf8');
  return [...prose.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.each(pages)('the links of $name resolve', ({ path, prose }) => {
  const links = [...prose.replace(/`[^`\n]*`/g, '').matchAll(/\]\(([^)\s]+)\)|\bsrc="([^"]+)"/g)]
    .map((match) => match[1] ?? match[2])
    .filter((link) => !/^[a-z]+:/.test(link));
  const broken = links.filter((link) => {
    const [file, anchor] = link.split('#');
    const target = file ? join(dirname(path), file) : path;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});
