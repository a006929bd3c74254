import { expect, test } from '@jest/globals';
import { flagGroup } from './declarations.js';
import { helpPages } from './help.js';

const example = `winnode file copy ${'a-long-name '.repeat(8)}--from x`;
const command = {
  name: 'file copy',
  summary: 'Copy a file',
  positionals: { sources: { describe: 'What to copy', variadic: true } },
  flags: {
    ...flagGroup('SSH', {
      identity: { type: 'list', alias: 'i', placeholder: 'FILE', describe: 'A private key file' },
      tries: { type: 'integer', group: 'Retry', describe: 'How often', defaultText: '3', variable: false },
    }),
    copyMode: {
      type: 'string',
      choices: ['fast', 'safe'],
      required: true,
      describe: 'How to copy it, when it has to be copied at all',
    },
  },
  examples: [example],
};
const pages = await helpPages({
  version: '1',
  tools: [{ version: '1', commands: [command], groups: { file: 'Files' } }],
});

test('there is a page for the program, each group and each command', () => {
  expect(Object.keys(pages)).toEqual(['', 'file', 'file copy']);
  expect(pages['']).toMatch(/^ {2}file {2}Files$/m);
  expect(pages.file).toMatch(/^ {2}copy {2}Copy a file$/m);
});

test('flags stand in their groups, with their values, choices and defaults', () => {
  expect(pages['file copy']).toContain(
    [
      'Arguments:',
      '  SOURCE  What to copy',
      '',
      'Flags:',
      '      --copy-mode MODE  How to copy it, when it has to be copied at all. One of:',
      '                        fast, safe. Required',
      '',
      'Retry flags:',
      '      --tries N  How often. Default: 3',
      '',
      'SSH flags:',
      '  -i, --identity FILE  A private key file. May be repeated',
      '',
      'Common flags:',
    ].join('\n'),
  );
  expect(pages['file copy']).toContain('--timeout DURATION');
});

test('only an example is wider than 80 columns, so that it can be pasted', () => {
  expect(pages['file copy'].split('\n').filter(({ length }) => length > 80)).toEqual([`  ${example}`]);
});

test('the flags that read no variable are named', () => {
  expect(pages['file copy']).toMatch(/WINNODE_LOG_FORMAT\.\nThese cannot: --tries\.$/);
});
