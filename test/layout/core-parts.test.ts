import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';

test.each([
  ['host', 'createHost'],
  ['errors', 'coreError'],
  ['input', 'parseYaml'],
  ['http', 'createHttpClient'],
])('the built @winnode/core/%s gives the very objects of the main entry', (part, example) => {
  const program = `
    import * as core from '@winnode/core';
    import * as part from '@winnode/core/${part}';
    console.log(JSON.stringify(Object.keys(part).map((name) => [name, part[name] === core[name]])));`;
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', program], {
    cwd: new URL('..', import.meta.url),
    encoding: 'utf8',
  });
  const isShared = Object.fromEntries(JSON.parse(printed));
  expect(isShared).toHaveProperty(example);
  expect(Object.keys(isShared).filter((name) => !isShared[name])).toEqual([]);
});
