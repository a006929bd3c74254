import { describe, expect, test } from '@jest/globals';
import { generateKeyPairSync } from 'node:crypto';
import { sshString } from '../login/ssh-wire.js';
import { compareKeys, withKeys, withoutOldKeys } from './key-lines.js';
import { readPublicKeys } from './public-keys.js';
import { userData } from './user-data.js';

const keyOf = (fill, comment = '') => ({
  type: 'ssh-ed25519',
  base64: Buffer.concat([sshString('ssh-ed25519'), sshString(Buffer.alloc(32, fill))]).toString('base64'),
  comment,
});
const [a, b] = [keyOf(1), keyOf(2)];
const [A, B] = [a, b].map(({ type, base64 }) => `${type} ${base64}`);
const read = (content) => readPublicKeys([{ content }]);

describe('a public key file', () => {
  test.each([
    ['a BOM, CRLF, blank lines and comments', `\uFEFF# mine\r\n\r\n  ${A}\tann  at home\r\n`],
    ['UTF-16', Buffer.from(`\uFEFF${A} ann at home\r\n`, 'utf16le')],
    ['the key twice', `${A} ann at home\n${A} again`],
    ['control characters', `${A} ann\x1bat\u2028home`],
  ])('may have %s', async (_, content) => {
    expect(await read(content)).toEqual([keyOf(1, 'ann at home')]);
  });

  const secret = generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' });
  test.each([
    [secret, 'holds a private key'],
    [`${A}\n${secret}`, 'holds a private key'],
    ['PuTTY-User-Key-File-3: ssh-ed25519\n', 'holds a private key'],
    ['---- BEGIN SSH2 PUBLIC KEY ----\n', 'PuTTYgen'],
    ['\n# nothing\n', 'holds no key'],
    [`${A}\nhunter2`, 'line 2, does not start with'],
    [`from="10.0.0.1" ${A}`, 'does not start with'],
    [A.slice(0, -4), 'cut short'],
    [`${A}AAAA`, 'damaged'],
    [`${A}';calc;'`, 'damaged'],
    [`ssh-rsa ${a.base64}`, 'damaged'],
    [`ssh-ed25519-cert-v01@openssh.com ${a.base64}`, 'a certificate'],
  ])('is refused without being quoted (%#)', async (content, reason) => {
    const error = await read(content).catch((error) => error);
    expect(error).toMatchObject({ code: 'BAD_INPUT', message: expect.stringContaining(reason) });
    expect(error.message).not.toMatch(/hunter2|AAAA|MC4C/);
  });
});

describe("sshd's key file, where only B is wanted", () => {
  const added = `${B} winnode/1\r\n`;
  test.each([
    ['an empty file', '', added],
    ["winnode's old key", `${A} ann winnode/1\r\n`, added],
    ['the same with options', `from="10.0.0.1",command="a \\" b" ${A} winnode/1\n`, added],
    ["another's key with no line end", `${A} J\xfcrgen`, `${A} J\xfcrgen\r\n${added}`],
    ['one key on both kinds of line', `${A}\n${A} winnode/1\n`, `${A}\n${added}`],
    ['a later format', `${A} winnode/2\n`, `${A} winnode/2\n${added}`],
    ['a comment that only holds the mark', `${A} winnode/1 no\n`, `${A} winnode/1 no\n${added}`],
    ['keys that are commented out', `# ${B}\n#${A} winnode/1\n`, `# ${B}\n#${A} winnode/1\n${added}`],
    ['B as an authority', `cert-authority ${B}\n`, `cert-authority ${B}\n${added}`],
    ['B with restrictions', `restrict ${B}\n`, `restrict ${B}\n`],
    ['B after a BOM', `\xef\xbb\xbf${B}\n`, `\xef\xbb\xbf${B}\n`],
    ["B in another's comment", `${A} ${B}\n`, `${A} ${B}\n${added}`],
  ])('%s', (_, before, after) => {
    expect(withoutOldKeys(withKeys(before, [b]), [b])).toBe(after);
    expect(compareKeys(after, [b])).toEqual({ missing: [], old: [] });
  });

  test('a comment is stored as UTF-8, and read back', () => {
    expect(compareKeys(withKeys('', [keyOf(1, 'Jürgen 日本')]), [b]).old).toMatchObject([
      { comment: 'Jürgen 日本' },
    ]);
  });
});

describe('the first-boot script', () => {
  const content = `${A} '; calc; ’ $(calc) </powershell> & 日本`;

  test.each([
    [undefined, /^# Installs[^]*\nInitialize-Ssh -Keys '[\w+/=]+'\n$/],
    ['aws', /^<powershell>\n# Installs[^]*'\n<\/powershell>\n<persist>true<\/persist>\n$/],
    ['gcp', /^# Installs[^]* -EnableAdministrator\n$/],
    ['azure', /^# Installs[^]* -Stamp '[^']+'\n$/],
    ['vsphere', /^#ps1_sysnative\n# Installs/],
  ])('for %s is plain ASCII, whatever the comment', async (cloud, shape) => {
    const text = await userData({ content }, { cloud });
    expect(text).toMatch(shape);
    expect(text.replace(/^<.*/gm, '')).not.toMatch(/calc|[<&]|[^\n -~]/);
  });

  test('that EC2 would refuse is not made', async () => {
    const many = Array.from({ length: 100 }, (_, fill) => `ssh-ed25519 ${keyOf(fill).base64}`).join('\n');
    await expect(userData({ content: many }, { cloud: 'aws' })).rejects.toThrow('16 KB');
  });
});
