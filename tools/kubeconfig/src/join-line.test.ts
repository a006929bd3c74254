import { expect, test } from '@jest/globals';
import { readJoinValues } from './join-line.js';
import { readToken } from './index.js';

const token = 'abcdef.0123456789abcdef';
const [hash, otherHash] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
const line = `kubeadm join cp.example.com:6443 --token ${token} --discovery-token-ca-cert-hash ${hash}`;
const wrapped = (ending) => line.replace(' --disc', ` ${ending}\n\t--disc`);

async function read(content, given = {}) {
  const warnings = [];
  const logger = { debug() {}, info() {}, warn: (text) => warnings.push(text) };
  return { ...(await readJoinValues({ token: { content }, ...given }, { logger })), warnings };
}

test.each([
  `${line} \n`,
  wrapped('\\'),
  wrapped('\\  '),
  wrapped('`'),
  wrapped(''),
  line.replace(' --disc', ' \\ --disc'),
  Buffer.from(`\uFEFF${wrapped('\\').replaceAll('\n', '\r\n')}\r\n`, 'utf16le'),
  `$ sudo /usr/bin/${line}`,
  `#!/bin/sh\n# ${line.replace('cp.', 'old.')}\n${line} # from Monday\necho joined`,
  line.replace('kubeadm', '& "C:\\k\\kubeadm.exe"').replace(token, `'${token}'`),
  `kubeadm join --discovery-token=${token} --tls-bootstrap-token=${token} cp.example.com:6443 --discovery-token-ca-cert-hash=${hash}`,
  `Join control-plane nodes:\n\n  ${wrapped('\\')} \\\n\t--control-plane\n\nThen workers:\n\n${wrapped('\\')}\n`,
])('a pasted join line gives its three values (%#)', async (content) => {
  expect(await readToken({ content })).toBe(token);
  expect(await read(content)).toEqual({
    server: 'cp.example.com:6443',
    token,
    caHashes: [hash],
    warnings: [],
  });
});

test('every hash of the line counts', async () => {
  const { caHashes } = await read(`${line} --discovery-token-ca-cert-hash ${otherHash}`);
  expect(caHashes).toEqual([hash, otherHash]);
});

test('what is given beside the line beats it, and a difference is said', async () => {
  expect((await read(line, { server: 'https://cp.example.com:6443/', caHashes: [hash] })).warnings).toEqual(
    [],
  );
  expect(await read(line, { server: 'tunnel:6443', caHashes: [otherHash] })).toMatchObject({
    server: 'tunnel:6443',
    caHashes: [otherHash],
    warnings: [expect.stringContaining('another server'), expect.stringContaining('another CA hash')],
  });
});

test('its other flags are named, without their values', async () => {
  const { warnings } = await read(`${line} --control-plane --certificate-key hunter2 --node-name=win-1`);
  expect(warnings).toEqual([expect.stringMatching(/--control-plane, --certificate-key, --node-name\.$/)]);
});

test.each([
  ['\nkubeadm join --discovery-file cluster.conf', /line 2, has a join line with no --token/],
  ['kubeadm join cp:6443 --token <value withheld>', /no bootstrap token/],
  [`${line} --tls-bootstrap-token zzzzzz.0123456789abcdef`, /two different tokens/],
  [`${line}\n${line.replace('cp.', 'other.')}`, /line 2, has a second join line/],
  [`kubeadm join cp:6443 --token ${token} --discovery-token-unsafe-skip-ca-verification`, /no CA hash/],
  [token, /no server and no CA hash/],
])('%j is refused, and its secret is not repeated', async (content, message) => {
  const error = await read(content).catch((thrown) => thrown);
  expect(error).toMatchObject({ exitCode: 2, message: expect.stringMatching(message) });
  expect(error.message).not.toContain('0123456789abcdef');
});
