import { join, parse as parsePath, resolve, sep } from 'node:path';
import { labelOf, readText } from '@winnode/core';
import { connectError } from '../errors.js';
import type { ConnectOptions } from '../options.js';
import { expandHome, homeFolder, readOptionalText, systemSshFolder, toTextSource } from './local-files.js';

export interface Directive {
  /** In lower case. */
  keyword: string;
  /** The keyword as written. */
  name: string;
  /** All that follows the keyword, as written. */
  text: string;
  /** The file and line, to start a sentence. */
  where: string;
  isSystem: boolean;
  /** For Include, whose paths may hold a target's tokens. It gives the directives of each file. */
  include?: (paths: readonly string[]) => Promise<Directive[][]>;
}

const what = 'The SSH config';
const formerKeywords = new Map([
  ['identityfile2', 'identityfile'],
  ['pubkeyacceptedkeytypes', 'pubkeyacceptedalgorithms'],
]);
const maxIncludeDepth = 16;
const maxIncludedFiles = 20_000;

/** Splits as OpenSSH does. A backslash escapes only a quote, a space or itself, so `DOMAIN\user` survives. */
export function wordsOf({ text, where }: Directive): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (word === undefined && character === '#') break;
    if (character === '\\' && (quote ? /["'\\]/ : /["'\\ ]/).test(text.charAt(index + 1))) {
      word = (word ?? '') + text.charAt(++index);
    } else if (character === quote) {
      quote = undefined;
    } else if (!quote && (character === '"' || character === "'")) {
      quote = character;
      word ??= '';
    } else if (!quote && /\s/.test(character)) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else {
      word = (word ?? '') + character;
    }
  }
  if (quote) throw connectError('BAD_SSH_CONFIG', `${where} has a quote that is not closed.`);
  if (word !== undefined) words.push(word);
  if (words.length === 0) throw connectError('BAD_SSH_CONFIG', `${where} has a keyword without a value.`);
  return words;
}

async function expandWildcards(path: string): Promise<string[]> {
  if (!/[*?[]/.test(path)) return [path];
  const { glob } = await import('tinyglobby');
  const { root } = parsePath(path);
  // Only `*`, `?` and `[]` mean anything to OpenSSH, and a home folder may well have parentheses in its name.
  const pattern = path
    .slice(root.length)
    .replaceAll(sep, '/')
    .replace(/[(){}|+@]/g, '\\$&');
  return (
    await glob(pattern, { cwd: root, absolute: true, globstar: false, expandDirectories: false })
  ).sort();
}

/** Each file's directives, in the order in which OpenSSH reads the files. */
export async function readSshConfig(options: ConnectOptions): Promise<Directive[][]> {
  let includedFiles = 0;
  // Each hop and each reading comes by the same Include lines, and knows a line by its identity.
  const parsed = new Map<string, Directive[]>();

  function parse(content: string, label: string, folder: string, depth: number): Directive[] {
    const directives: Directive[] = [];
    for (const [index, line] of content.split('\n').entries()) {
      const [, keyword, text = ''] = /^([^\s=#]+)\s*=?\s*(.*)$/s.exec(line.trim()) ?? [];
      if (keyword === undefined) continue;
      const directive: Directive = {
        keyword: formerKeywords.get(keyword.toLowerCase()) ?? keyword.toLowerCase(),
        name: keyword,
        text,
        where: `${label}, line ${index + 1},`,
        isSystem: folder === systemSshFolder(),
      };
      if (directive.keyword === 'include')
        directive.include = (paths) => include(directive, paths, folder, depth + 1);
      directives.push(directive);
    }
    return directives;
  }

  async function include(
    directive: Directive,
    words: readonly string[],
    folder: string,
    depth: number,
  ): Promise<Directive[][]> {
    const files: Directive[][] = [];
    for (const word of words) {
      for (const path of await expandWildcards(resolve(folder, expandHome(word, options)))) {
        const key = `${depth} ${path}`;
        if (depth > maxIncludeDepth || ++includedFiles > maxIncludedFiles) {
          const limits = `${maxIncludeDepth} levels or ${maxIncludedFiles} files`;
          throw connectError(
            'BAD_SSH_CONFIG',
            `${directive.where} takes Include past the limit of ${limits}.`,
          );
        }
        const file = parsed.get(key) ?? (await readOptional(path, folder, depth));
        parsed.set(key, file);
        files.push(file);
      }
    }
    return files;
  }

  async function readOptional(path: string, folder: string, depth: number): Promise<Directive[]> {
    return parse((await readOptionalText(path, what, options)) ?? '', `${what} ${path}`, folder, depth);
  }

  const userFolder = join(homeFolder(options), '.ssh');
  if (options.sshConfig === 'none') return [];
  if (options.sshConfig !== undefined) {
    const source = toTextSource(options.sshConfig, options);
    return [parse(await readText(source, what), labelOf(source, what), userFolder, 0)];
  }
  return [
    await readOptional(join(userFolder, 'config'), userFolder, 0),
    await readOptional(join(systemSshFolder(), 'ssh_config'), systemSshFolder(), 0),
  ];
}
