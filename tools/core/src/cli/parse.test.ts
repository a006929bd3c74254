import { afterEach, expect, jest, test } from '@jest/globals';
import { defineCommand } from './command.js';
import { parseInvocation } from './parse.js';

const command = defineCommand({
  name: 'service ensure',
  summary: 'Make a service',
  positionals: {
    target: { describe: 'The host' },
    names: { describe: 'Names', variadic: true, optional: true },
  },
  flags: {
    exe: { type: 'string', describe: 'The program', required: true },
    depends: { type: 'list', describe: 'Needs' },
    noReboot: { type: 'boolean', describe: 'Stay up' },
    start: { type: 'string', describe: 'When', choices: ['auto', 'demand'] },
  },
  rest: 'ARG...',
  changes: true,
  run: async () => ({ changed: false }),
});
const copy = defineCommand({
  name: 'copy',
  summary: 'Copy a file',
  positionals: { from: { describe: 'The file' }, to: { describe: 'Its new name' } },
  flags: {
    config: { type: 'string', alias: 'c', describe: 'The config', variable: false },
    tries: { type: 'integer', describe: 'How often' },
  },
  run: async () => ({ changed: false }),
});
const program = {
  version: '9',
  tools: [{ version: '1.2.3', commands: [command, copy], groups: { service: 'Services' } }],
};
const parse = (line) => parseInvocation(program, line.split(' '));

const setVariables = (env) => jest.replaceProperty(process, 'env', env);

afterEach(() => void jest.restoreAllMocks());

test('words stay text', async () => {
  expect(
    await parse(
      '--json service ensure 010 - 1e3 --exe 0x10 --depends a --depends 2 --no-reboot --timeout 2s -- --help 007',
    ),
  ).toMatchObject({
    args: {
      target: '010',
      names: ['-', '1e3'],
      exe: '0x10',
      depends: ['a', '2'],
      noReboot: true,
      timeout: 2000,
      json: true,
    },
    rest: ['--help', '007'],
  });
});

test('a flag beats its variable', async () => {
  setVariables({ WINNODE_EXE: 'from-variable' });
  expect((await parse('service ensure h')).args.exe).toBe('from-variable');
  expect((await parse('service ensure h --exe from-flag')).args.exe).toBe('from-flag');
});

test('variables are read as their flags are, and one that is no flag of the command is left alone', async () => {
  setVariables({
    WINNODE_EXE: '007',
    WINNODE_DRY_RUN: 'yes',
    WINNODE_DEPENDS: 'a b',
    WINNODE_CONFIG: 'c',
    WINNODE_PASSWORD: 'p',
  });
  expect((await parse('service ensure h')).args).toMatchObject({
    exe: '007',
    dryRun: true,
    depends: ['a b'],
  });
  expect((await parse('service ensure h --depends c --dry-run=no')).args).toMatchObject({
    dryRun: false,
    depends: ['c'],
  });
  expect((await parse('copy a b')).args.config).toBeUndefined();
});

test.each([
  [{ WINNODE_START: 'boot' }, 'USAGE', 'WINNODE_START must be one of auto, demand, not "boot".'],
  [{ WINNODE_NO_REBOOT: 'perhaps' }, 'USAGE', 'WINNODE_NO_REBOOT must be true or false, not "perhaps".'],
  [{ WINNODE_TIMEOUT: 'soon' }, 'BAD_INPUT', 'WINNODE_TIMEOUT: "soon" is not a duration.'],
])('the error for %j names the variable', async (env, code, message) => {
  setVariables(env);
  await expect(parse('service ensure h --exe x')).rejects.toMatchObject({ code, message });
});

test.each([
  ['copy -- -a --help', { from: '-a', to: '--help' }],
  ['copy a -- -b', { from: 'a', to: '-b' }],
  ['copy service help', { from: 'service', to: 'help' }],
  ['-v --log-format json copy - b -c x -c y', { from: '-', config: 'y', verbose: true, logFormat: 'json' }],
  ['service -q ensure h --exe x --dry-run=yes', { target: 'h', names: [], quiet: true, dryRun: true }],
])('%s gives %j', async (line, args) => {
  expect(await parse(line)).toMatchObject({ args, rest: [] });
});

test.each([
  ['service ensure --exe x', 'TARGET is missing'],
  ['service ensure h', '--exe is required'],
  ['service ensure h --exe', 'needs a value'],
  ['service ensure --exe x -- h', 'TARGET is missing'],
  ['copy a', 'TO is missing'],
  ['copy a b c', 'Unexpected argument "c"'],
  ['copy a -- b c', 'Unexpected argument "c"'],
  ['copy a b -c', '--config needs a value'],
  ['copy a b --tries 1e3', '--tries must be a whole number'],
  ['copy a b --from c', 'Unknown flag: --from.'],
  ['copy a b -z', 'Unknown flag: -z.'],
  ['copy a --jsn b', 'Unknown flag: --jsn. Did you mean --json?'],
  ['copy a b --log json', 'Unknown flag: --log. Did you mean --log-format?'],
  ['service ensure h --exx y', 'Unknown flag: --exx. Did you mean --exe?'],
  ['servce ensure', 'Unknown command "servce". Did you mean "service"?'],
  ['service ensrue --help', 'Unknown command "ensrue". Did you mean "ensure"?'],
  ['help service ensrue', 'Did you mean "ensure"?'],
  ['--dry-run service copy a b', 'Unknown command "--dry-run"'],
  ['constructor --help', 'Unknown command "constructor"'],
  ['service ensure h --exe x --start boot', 'one of auto, demand'],
  ['service ensure h --exe x --dry-run=perhaps', 'true or false'],
  ['service make', 'Unknown command "make"'],
  ['service', 'A command is missing'],
])('%s is bad usage', async (line, message) => {
  await expect(parse(line)).rejects.toMatchObject({ exitCode: 2, message: expect.stringContaining(message) });
});

test('help and versions', async () => {
  expect((await parse('service ensure -h')).output).toMatch(
    /ensure TARGET \[NAME\.\.\.\][^]*The host[^]*--no-reboot/,
  );
  expect((await parse('--help')).output).toMatch(/service +Services/);
  expect([await parse('--version'), await parse('service --version')]).toEqual([
    { output: '9' },
    { output: '1.2.3' },
  ]);
});

test.each([
  ['help', '--help'],
  ['help service', 'service --help'],
  ['service help', 'service --help'],
  ['help service ensure', 'service ensure --help'],
  ['service help ensure', 'service ensure --help'],
  ['service ensure --no-such-flag --exe --help', 'service ensure --help'],
])('%s is %s', async (line, plain) => {
  expect(await parse(line)).toEqual({ output: expect.stringContaining('Usage: ') });
  expect(await parse(line)).toEqual(await parse(plain));
});
