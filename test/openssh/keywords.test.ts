import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { resolveTarget } from '@winnode/connect';
import { findProgram } from '../../scripts/lab-programs.js';
import { OpenSshBench, publicKey, sshKeygen, type Sshd } from './sshd.js';

const bench = new OpenSshBench();
let sshd: Sshd;
let bastion: Sshd;
beforeAll(async () => {
  sshd = await bench.start({ config: ['LogLevel DEBUG1'] });
  bastion = await bench.start();
});
afterAll(() => bench.stop());

function sshSays(sshConfig: string, target: string): Record<string, string> {
  const dump = execFileSync(findProgram('ssh'), ['-T', '-G', '-F', sshConfig, target], { encoding: 'utf8' });
  return Object.fromEntries(dump.split('\n').map((line) => /^(\S*) ?(.*)/.exec(line)!.slice(1)));
}

function recorder() {
  const warnings: string[] = [];
  return { warnings, logger: { debug() {}, info() {}, warn: (line) => warnings.push(line) } };
}

const vm = () => `Host vm\nHostName 127.0.0.1\nPort ${sshd.port}\nUser ${bench.account.user}\n`;

test.each([
  ['%k', () => ''],
  ['%k', () => 'HostKeyAlias Other-Name'],
  ['%%-%C-%h-%i-%j-%L-%l-%n-%p-%r-%u%d', () => ''],
  ['%C-%j', () => `ProxyJump ${bastion.target}`],
])('UserKnownHostsFile DIR/%s is the file that ssh uses (%#)', async (tokens, more) => {
  const sshConfig = bench.newFile(
    `${vm()}UserKnownHostsFile ${bench.newPath()}/${tokens}\n${more()}
    Host *\nUserKnownHostsFile ${bench.newPath()}\nGlobalKnownHostsFile none`,
  );
  await bench.logIn('vm', { sshConfig, knownHosts: undefined, homeFolder: userInfo().homedir });
  expect(existsSync(sshSays(sshConfig, 'vm').userknownhostsfile!)).toBe(true);
});

const parts = bench.newPath();
mkdirSync(parts);
writeFileSync(join(parts, 'by-name.conf'), 'Port 11', { mode: 0o600 });
writeFileSync(join(parts, '7.conf'), 'Port 12', { mode: 0o600 });
const structure = bench.newFile(`
Host by-name
  Include ${parts}/%n.conf
Host by-class
  Include ${parts}/[0-9].conf
Host labelled
  Tag windows
Match tagged win*
  Port 13
Match originalhost near localnetwork 127.0.0.0/8
  Port 14
Match originalhost far !localnetwork 127.0.0.0/8
  Port 15
Match originalhost by-exec exec "test %u-%k-%i = ${userInfo().username}-by-exec-${userInfo().uid}"
  Port 16
Host 127.0.0.9
  CanonicalizeHostname yes
Match canonical host 127.0.0.9
  Port 17
Host own-name
  User adm-%u
`);

test.each(['by-name', 'by-class', 'labelled', 'near', 'far', 'by-exec', '127.0.0.9', 'own-name'])(
  '%s resolves as in OpenSSH',
  async (target) => {
    const theirs = sshSays(structure, target);
    const { user, hostname, port } = await resolveTarget(target, bench.options({ sshConfig: structure }));
    expect([user, hostname, String(port)]).toEqual([theirs.user, theirs.hostname, theirs.port]);
  },
);

test('a later "Match final" asks for a second reading even where it does not match', async () => {
  const sshConfig = bench.newFile(
    'Host real\nPort 18\nHost vm\nHostName real\nMatch host other final\nUser u',
  );
  const { port } = await resolveTarget('vm', bench.options({ sshConfig }));
  expect(String(port)).toBe(sshSays(sshConfig, 'vm').port);
});

test('ProxyJump and ProxyCommand take their tokens', async () => {
  const resolve = (content) => resolveTarget('me@vm', bench.options({ sshConfig: { content } }));
  expect((await resolve('Host vm\nProxyJump %r@gate-%n')).jumps).toEqual([
    { user: 'me', hostname: 'gate-vm', port: 22 },
  ]);
  expect((await resolve('HostKeyAlias a\nProxyCommand go %k')).proxyCommand).toBe('go a');
});

test('a short name takes the first of CanonicalDomains under which it resolves', async () => {
  const lookup = (name, _options, done) =>
    name === 'vm.b.test.' ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(new Error('no'));
  const content = 'CanonicalizeHostname yes\nCanonicalDomains a.test b.test\nHost *.b.test\nPort 19';
  expect(await resolveTarget('vm', bench.options({ sshConfig: { content }, lookup }))).toMatchObject({
    hostname: 'vm.b.test',
    port: 19,
  });
});

test.each([
  ['\nUserKnownHostsFile /x/%z', /line 2, has the unknown token %z/],
  ['\nHostName %n', /line 2, has the unknown token %n/],
  ['\nProxyJump gate:ssh', /line 2, .*bastion "gate:ssh"/],
  ['\nRefuseConnection "use the new name"', /line 2, .*use the new name/],
  ['ProxyCommand nc -F %h %p\nProxyUseFdpass yes', /line 2, .*ProxyUseFdpass/],
])('%j is refused with its line', async (content, message) => {
  const options = bench.options({ sshConfig: { content }, knownHosts: undefined });
  await expect(resolveTarget('vm', options)).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringMatching(message),
  });
});

test.each<[string | (() => string), RegExp]>([
  ['ProxyJmp gate', /unknown keyword ProxyJmp/],
  ['BindInterface eth9', /BindInterface/],
  ['PKCS11Provider /lib/token.so', /PKCS11Provider/],
  ['VerifyHostKeyDNS yes', /VerifyHostKeyDNS/],
  ['PubkeyAuthentication no', /PubkeyAuthentication/],
  ['Match version OpenSSH_10*', /version/],
  ['IdentityFile C:\\My Keys\\id', /quotes/],
  ['IdentityFile ${WINNODE_TEST_UNSET}/id', /WINNODE_TEST_UNSET, which is not set/],
  ['KexAlgorithms mlkem768x25519-sha256', /KexAlgorithms .*curve25519/],
  ['KnownHostsCommand /bin/false', /KnownHostsCommand/],
  [() => `CertificateFile ${bench.identity}.pub`, /not a certificate/],
  [
    () => {
      const list = bench.newPath();
      sshKeygen('-q', '-k', '-f', list, `${bench.identity}.pub`);
      return `RevokedHostKeys ${list}`;
    },
    /RevokedHostKeys/,
  ],
])('a login goes on with one warning that names the line (%#)', async (line, message) => {
  const { warnings, logger } = recorder();
  const content = `${vm()}${typeof line === 'string' ? line : line()}`;
  for (let host = 0; host < 2; host++)
    expect(await bench.logIn('vm', { sshConfig: { content }, logger })).toBe('in');
  expect(warnings).toEqual([expect.stringMatching(message)]);
  expect(warnings[0]).toContain('line 5,');
});

test("ssh's own defaults, and lines for other hosts, bring no warning", async () => {
  const { warnings, logger } = recorder();
  const defaults = Object.entries(sshSays('none', 'vm'))
    .filter(([keyword]) => !/^(?:|host|hostname|port|user|identityfile)$/.test(keyword))
    .map((pair) => pair.join(' '));
  const content = [vm(), 'IgnoreUnknown Mine*', 'MineOnly yes', ...defaults, 'Host other', 'Typo 1'].join(
    '\n',
  );
  expect(await bench.logIn('vm', { sshConfig: { content }, logger })).toBe('in');
  expect(warnings).toEqual([]);
});

test('a % in a user name that is no token stays, with a warning', async () => {
  const { warnings, logger } = recorder();
  const options = bench.options({ sshConfig: { content: 'User ann%domain' }, logger });
  expect((await resolveTarget('vm', options)).user).toBe('ann%domain');
  expect(warnings).toHaveLength(1);
});

test('the algorithms and the local address that the config names are used', async () => {
  const content = `${vm()}Ciphers aes256-ctr\nMACs -*-etm@*,hmac-sha2-256\nKexAlgorithms ecdh-sha2-nistp384\nBindAddress 127.0.0.2`;
  await bench.logIn('vm', { sshConfig: { content } });
  const seen = [
    /cipher: aes256-ctr MAC: hmac-sha2-512 /,
    /algorithm: ecdh-sha2-nistp384/,
    /from 127\.0\.0\.2/,
  ];
  expect(seen.filter((pattern) => sshd.logged(pattern) === 0)).toEqual([]);
});

test('KnownHostsCommand and RevokedHostKeys decide as in ssh', async () => {
  const hostKey = publicKey(sshd.hostKeys.ed25519!);
  const known = `KnownHostsCommand=/bin/echo %H ${hostKey}`;
  const strict = ['StrictHostKeyChecking=yes', `UserKnownHostsFile=${bench.newPath()}`];
  for (const [lines, expected] of [
    [[known], 'in'],
    [[`KnownHostsCommand=/bin/echo %H ${publicKey(bench.identity)}`], 'HOST_KEY_CHANGED'],
    [[known, `RevokedHostKeys=${bench.newFile(`# old\n${hostKey} lost\n`)}`], 'HOST_KEY_REVOKED'],
  ] as const) {
    const sshConfig = { content: [...strict, ...lines].join('\n') };
    expect(await bench.logIn(sshd.target, { sshConfig }).catch((error) => error.code)).toBe(expected);
    expect(await bench.sshLogsIn(sshd, [...strict, ...lines])).toBe(expected === 'in');
  }
});

test.each([
  ['a marker that is none', () => `@cert_authority * ${publicKey(bench.identity)}`],
  ['a key that is cut short', () => `* ssh-ed25519 AAAA`],
])('a known_hosts line for the host with %s gets a warning', async (_, line) => {
  const { warnings, logger } = recorder();
  const knownHosts = bench.newFile(`other junk\n${line()}\n`);
  await bench.logIn(sshd.target, { knownHosts, logger });
  expect(warnings).toEqual([expect.stringContaining(`${knownHosts}, line 2,`)]);
  expect(readFileSync(knownHosts, 'utf8')).toContain(publicKey(sshd.hostKeys.ed25519!));
});
