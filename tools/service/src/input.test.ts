import { describe, expect, test } from '@jest/globals';
import { checkServiceDefinitions } from './check.js';
import { serviceCommandLine } from './command-line.js';
import { readEnvFile } from './definition-flags.js';
import { describeFailure } from './failures.js';
import { readServiceFile } from './service-file.js';
import { wantedService } from './wanted.js';

const agent = { name: 'agent', exe: 'C:\\k\\agent.exe' };
const utf16 = (text) => ({ content: Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le') });

test.each([
  [[], '"C:\\k\\agent.exe"'],
  [['--a=b c', '', 'C:\\dir x\\'], '"C:\\k\\agent.exe" "--a=b c" "" "C:\\dir x\\\\"'],
  [['--evict=5%'], '"C:\\k\\agent.exe" --evict=5%'],
  [['%PATH%', 'a\\%'], '"C:\\k\\agent.exe" ""%"PATH"%"" "a\\\\"%""'],
])('the command line for %j', (args, expected) => {
  expect(serviceCommandLine({ ...agent, args })).toBe(expected);
});

describe('checkServiceDefinitions', () => {
  test.each([
    [{ name: "a' or Name='b" }, 'cannot be the name'],
    [{ name: 'kube*' }, 'cannot be the name'],
    [{ dependsOn: ['a/b'] }, 'cannot be the name'],
    [{ dependsOn: ['AGENT'] }, 'circle: agent -> agent'],
    [{ exe: 'agent.exe' }, 'does not start with a drive'],
    [{ exe: 'C:\\%TEMP%\\a.exe' }, 'two % signs'],
    [{ reads: ['C:\\k\\nul'] }, 'reserved'],
    [{ startUpLog: { begins: 'a', ends: 'b' } }, 'needs a logFile'],
    [{ logFile: 'C:\\a.log', startUpLog: { begins: 'a', ends: '' } }, 'startUpLog is empty'],
    [{ args: ['a\0'] }, 'argument 1 holds a NUL'],
    [{ args: ['--proxy=http://u:p@proxy'] }, 'Pass it in the environment'],
    [{ args: ['a'.repeat(4000)] }, 'the limit is 3500'],
    [{ env: { 'A B': '1' } }, 'environment variable 1'],
    [{ env: { no_proxy: '1', NO_PROXY: '2' } }, 'given twice'],
    [{ env: { A: '\ud800' } }, 'not valid Unicode'],
    [{ allowPorts: [65_536] }, 'not a port'],
    [{ restartAfterMs: [10] }, 'between one second and one day'],
  ])('refuses case %#', (change, reason) => {
    expect(() => checkServiceDefinitions([{ ...agent, ...change }])).toThrow(reason);
  });

  test('refuses a service that is defined twice', () => {
    expect(() => checkServiceDefinitions([agent, { ...agent, name: 'Agent' }])).toThrow('defined twice');
  });
});

describe('files', () => {
  test('a service file reads the same as JSON and as UTF-16 YAML', async () => {
    const yaml = "\nversion: 1\n\nservices:\n  - name: agent\n    exe: 'C:\\k\\agent.exe'\n";
    expect(await readServiceFile(utf16(yaml))).toEqual([agent]);
    expect(await readServiceFile({ content: JSON.stringify({ version: 1, services: [agent] }) })).toEqual([
      agent,
    ]);
  });

  test.each([
    [undefined, 'The service file is empty.'],
    [{ version: 2, services: [] }, 'version'],
    [{ version: 1, services: [{ ...agent, depends: [] }] }, 'services[0].depends: unknown field'],
    [{ version: 1, services: [{ name: 'a' }] }, 'services[0].exe'],
  ])('a service file of %j is refused', async (file, where) => {
    await expect(readServiceFile({ content: JSON.stringify(file) ?? '' })).rejects.toThrow(where);
  });

  test('an environment file may have comments, quotes and export', async () => {
    expect(await readEnvFile(utf16('# proxy\n\nexport A="x y"\nB = $c=d#e \nC=\n'))).toEqual([
      ['A', 'x y'],
      ['B', '$c=d#e'],
      ['C', ''],
    ]);
  });

  test('a bad line of an environment file is named and not quoted', async () => {
    await expect(readEnvFile({ content: 'A=1\nhunter2' })).rejects.toThrow(
      /^The environment file, line 2, is not of the form NAME=value\.$/,
    );
  });
});

describe('secrets', () => {
  test.each([
    ['HTTPS_PROXY', 'http://user:pw@proxy:3128', true],
    ['HTTPS_PROXY', 'user:pw@proxy:3128', true],
    ['AWS_SECRET_ACCESS_KEY', 'x', true],
    ['DB_PASSWORD', 'x', true],
    ['HTTPS_PROXY', 'http://proxy:3128', false],
    ['NO_PROXY', '.svc,10.0.0.0/8', false],
  ])('%s=%s: %s', (name, value, secret) => {
    expect(wantedService({ ...agent, env: { [name]: value } }).secret).toBe(secret);
  });

  test('a failure shows the end of the log without them', () => {
    const log = `${'old\r\n'.repeat(50)}bad password p@ss for proxy\r\nkey opensesame\u001b[2J\r\n`;
    const environment = ['HTTPS_PROXY=http://u:p%40ss@proxy', 'API_KEY=opensesame'];
    const facts = { service: 'agent', stage: 'start', code: 1067, logFile: 'C:\\a.log', log, environment };
    const error = describeFailure('SERVICE_START_FAILED', facts, 1000);
    expect(error.message).toContain('its process ended unexpectedly (Windows error 1067)');
    expect(error.message).toMatch(/bad password \[redacted\] for proxy\n {2}key \[redacted\]\?\[2J$/);
    expect(error.message.split('\n')).toHaveLength(14);
    expect(error.details).toEqual({ service: 'agent', code: 1067 });
  });
});
