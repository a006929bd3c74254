import { expect, test } from '@jest/globals';
import { resolveEndpoint } from './endpoint.js';

const kubeconfig = (user, cluster = 'server: "https://api.example.com"') => `
current-context: c
contexts: [{name: c, context: {cluster: k, user: u}}]
clusters: [{name: k, cluster: {${cluster}}}]
users: [{name: u, user: {${user}}}]`;
const pem = (label) => btoa(`-----BEGIN ${label}-----\nhunter2\n-----END ${label}-----`);

test.each([
  ['', /no current-context/],
  ['hunter2', /not a YAML mapping/],
  ['token: "hunter2', /line 1/],
  ['current-context: gone\ncontexts: [{name: here}]', /no context "gone". It has here/],
  [kubeconfig('', ''), /cluster "k": server must be a URL/],
  [kubeconfig('', 'server: x, certificate-authority-data: hunter2'), /not PEM in base64/],
  [kubeconfig('', `server: x, certificate-authority-data: ${pem('CERTIFICATE')}`), /not a certificate/],
  [kubeconfig('token: "hunter2\\nX-Other: header"'), /one word of ASCII/],
  [kubeconfig('token: [hunter2]'), /token must be text/],
  [kubeconfig('tokenFile: no-such-file'), /does not exist/],
  [kubeconfig(`client-key-data: ${pem('PRIVATE KEY')}`), /go together/],
  [
    kubeconfig(`client-key-data: ${pem('PRIVATE KEY')}, client-certificate-data: ${pem('CERTIFICATE')}`),
    /not a pair/,
  ],
  [kubeconfig('exec: {args: [hunter2]}'), /no command/],
  [kubeconfig('token: hunter2, as-groups: [viewers]'), /as-groups is not supported/],
])('a bad kubeconfig is exit 2 and quotes no secret (%#)', async (content, message) => {
  const error = await resolveEndpoint({ kubeconfig: { content } }, {}).catch((thrown) => thrown);
  expect(error).toMatchObject({ exitCode: 2, message: expect.stringMatching(message) });
  expect(error.message).not.toContain('hunter2');
});

test('a KUBECONFIG that names no file is not passed over for another cluster', async () => {
  await expect(resolveEndpoint({ kubeconfig: undefined }, { KUBECONFIG: 'absent' })).rejects.toThrow(
    /at absent/,
  );
});

test('a server may be written as on a kubeadm join line, or with a path', async () => {
  const serverOf = async (server) =>
    (await resolveEndpoint({ kubeconfig: { content: kubeconfig('', `server: "${server}"`) } }, {})).server;
  expect(await serverOf('api.example.com:6443')).toBe('https://api.example.com:6443');
  expect(await serverOf('https://example.com/k8s/c-1/')).toBe('https://example.com/k8s/c-1');
});
