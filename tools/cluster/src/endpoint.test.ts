import { expect, test } from '@jest/globals';
import { resolveEndpoint } from './endpoint.js';

const kubeconfig = (user, cluster = 'server: "https://api.example.com"') => `
current-context: c
contexts: [{name: c, context: {cluster: k, user: u}}]
clusters: [{name: k, cluster: {${cluster}}}]
users: [{name: u, user: {${user}}}]`;
const pem = (label) => btoa(`-----BEGIN ${label}-----\nhunter2\n-----END ${label}-----`);

test.each([
  ['', /^The kubeconfig is empty/],
  ['# nothing yet\n', /is empty/],
  ['kind: Config', /no current-context/],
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
  [kubeconfig('token: hunter2, as-groups: [viewers]'), /line 5, user "u": as-groups needs as/],
  [kubeconfig('as: me, as-groups: viewers'), /as-groups must be a list/],
  [kubeconfig('', 'server: x,\n  proxy-url: "socks4://me:hunter2@proxy"'), /line 5, cluster "k": proxy-url/],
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

async function warningsOf(content) {
  const warnings = [];
  const logger = { warn: (line) => warnings.push(line) };
  await resolveEndpoint({ kubeconfig: { content } }, {}, { logger });
  return warnings;
}

const plugin = 'command: login, apiVersion: client.authentication.k8s.io/v1';

test.each([
  [kubeconfig('', 'server: x,\n  proxy_url: "http://proxy"'), /line 5, cluster "k": proxy_url is no field/],
  [kubeconfig('token-file: token'), /line 5, user "u": token-file is no field/],
  [kubeconfig(`exec: {${plugin},\n  arg: [hunter2]}`), /line 6, user "u": arg is no field/],
  [kubeconfig('', 'server: x, insecure-skip-tls-verify: "true"'), /neither true nor false/],
  [kubeconfig('token: hunter2', 'server: "http://x"'), /no credential is sent/],
  [kubeconfig(`token: hunter2, exec: {${plugin}}`), /exec is not run/],
  [kubeconfig('token: hunter2, username: me, password: hunter2'), /username and password are not used/],
  [kubeconfig('exec: {command: login}'), /apiVersion/],
  [kubeconfig(`exec: {${plugin}, interactiveMode: Always}`), /no terminal/],
  [kubeconfig(`exec: {${plugin}, interactiveMode: never}`), /interactiveMode/],
  [kubeconfig('}}, {name: u, user: {'), /user "u": .*defined twice/],
])('what is not used as written gets a warning that quotes no secret (%#)', async (content, message) => {
  const warnings = await warningsOf(content);
  expect(warnings).toEqual([expect.stringMatching(message)]);
  expect(warnings[0]).not.toContain('hunter2');
});

test('a user name and password are sent as kubectl sends them', async () => {
  const content = kubeconfig('username: me, password: hunter2');
  expect((await resolveEndpoint({ kubeconfig: { content } }, {})).credential).toMatchObject({
    authorization: `Basic ${btoa('me:hunter2')}`,
  });
});
