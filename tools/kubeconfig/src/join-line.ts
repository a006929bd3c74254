import { parseArgs } from 'node:util';
import { coreError, labelOf, readText, type OperationOptions, type TextSource } from '@winnode/core';
import { splitBootstrapToken } from './token-format.js';

interface JoinLine {
  token: string;
  server?: string;
  caHashes: string[];
  /** Its flags that say something else. */
  unused: string[];
}

const maxTokenBytes = 64 * 1024;
const hint = 'It should hold a token alone, or what `kubeadm token create --print-join-command` prints.';
const tokenFlags = ['token', 'discovery-token', 'tls-bootstrap-token'];
const hashFlag = 'discovery-token-ca-cert-hash';
const flagsWithValue = [
  ...tokenFlags,
  hashFlag,
  ...['apiserver-advertise-address', 'apiserver-bind-port', 'certificate-key', 'config', 'cri-socket'],
  ...['discovery-file', 'ignore-preflight-errors', 'node-name', 'patches', 'skip-phases', 'v'],
];

const whatIs = (source: TextSource): string => ('path' in source ? 'The token file' : 'The token');

function parseJoinLine(command: string, where: string): JoinLine {
  const refuse = (problem: string): Error => coreError('BAD_INPUT', `${where} ${problem}.`, { hint });
  const { values, positionals } = parseArgs({
    args: command.replace(/\s#.*/g, '').match(/[^\s"'\\`;]+/g) ?? [],
    options: Object.fromEntries(flagsWithValue.map((name) => [name, { type: 'string', multiple: true }])),
    strict: false,
  });
  const valuesOf = (name: string): string[] => [values[name] ?? []].flat().map(String);
  const [token, second] = new Set(tokenFlags.flatMap(valuesOf));
  if (token === undefined) throw refuse('has a join line with no --token');
  if (second !== undefined) throw refuse('has a join line with two different tokens, and winnode takes one');
  if (!splitBootstrapToken(token)) throw refuse('has a join line whose --token is no bootstrap token');
  const unused = Object.keys(values).filter((name) => name !== hashFlag && !tokenFlags.includes(name));
  return { token, server: positionals[0], caHashes: valuesOf(hashFlag), unused };
}

/** Each command goes on over lines that follow a shell's or PowerShell's mark, or start with a flag. */
function findJoinLine(text: string, label: string): JoinLine | undefined {
  const lines = text.split('\n');
  let found: JoinLine | undefined;
  for (const [index, line] of lines.entries()) {
    let command = /^(?!\s*#).*?\bkubeadm(?:\.exe)?["']?\s+join\b(.*)/.exec(line)?.[1];
    if (command === undefined) continue;
    for (const next of lines.slice(index + 1).filter((each) => each.trim() !== '')) {
      if (!/[\\`]$/.test(command.trimEnd()) && !/^\s*--\w/.test(next)) break;
      command += `\n ${next}`;
    }
    const where = `${label}, line ${index + 1},`;
    // In `--token="x"` the quotes part no words.
    const current = parseJoinLine(command.replace(/=["']/g, '='), where);
    if (found && (found.token !== current.token || found.server !== current.server)) {
      throw coreError('BAD_INPUT', `${where} has a second join line, with other values.`, { hint });
    }
    // kubeadm init prints one line for control-plane nodes, and then one for workers.
    found = current;
  }
  return found;
}

/** Messages never quote the file, as whatever it holds is likely to be secret. */
async function readTokenFile(source: TextSource): Promise<JoinLine> {
  const label = labelOf(source, whatIs(source));
  const content = await readText(source, whatIs(source), maxTokenBytes);
  const text = content.trim();
  const token = /^(["'])(.*)\1$/.exec(text)?.[2] ?? text;
  const found = /^[!-~]+$/.test(token) ? { token, caHashes: [], unused: [] } : findJoinLine(content, label);
  if (found) return found;
  let problem = 'has a character that no token has';
  if (token === '') problem = 'is empty';
  else if (/\s/.test(token)) problem = 'holds more than one word';
  throw coreError('BAD_INPUT', `${label} ${problem}.`, { hint });
}

/** The token that a file holds, alone or in a `kubeadm join` line. */
export async function readToken(source: TextSource): Promise<string> {
  return (await readTokenFile(source)).token;
}

/** What `discoverCredentials` needs. A server or a hash that is not given comes from the join line in the file. */
export async function readJoinValues(
  given: { token: TextSource; server?: string; caHashes?: readonly string[] },
  { logger }: OperationOptions = {},
): Promise<{ server: string; token: string; caHashes: readonly string[] }> {
  const label = labelOf(given.token, whatIs(given.token));
  const line = await readTokenFile(given.token);
  const server = given.server || line.server;
  const caHashes = given.caHashes?.length ? given.caHashes : line.caHashes;
  if (server === undefined || caHashes.length === 0) {
    const missing = [server === undefined && 'server', caHashes.length === 0 && 'CA hash'].filter(Boolean);
    throw coreError('USAGE', `${label} has no ${missing.join(' and no ')}, and none is given beside it.`, {
      hint: 'Put the whole output of `kubeadm token create --print-join-command` in the file, or give --server and --ca-hash.',
    });
  }
  const bare = (address: string): string => address.replace(/^https:\/\/|\/$/g, '').toLowerCase();
  const setAside = (what: string): unknown => logger?.warn(`${label} has ${what}. The one given is used.`);
  if (line.server !== undefined && bare(line.server) !== bare(server)) setAside('another server');
  if (line.caHashes.some((hash) => !caHashes.join().includes(hash))) setAside('another CA hash');
  if (line.unused.length > 0) {
    logger?.warn(`${label} has flags that winnode does not use: --${line.unused.join(', --')}.`);
  }
  return { server, token: line.token, caHashes };
}
