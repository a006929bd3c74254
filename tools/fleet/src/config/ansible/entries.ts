// Which of Ansible's hosts are Windows machines, and how to log in to each.
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { isMapping, withoutUndefined, type Logger } from '@winnode/core';
import type { HostEntry } from '../../options.js';
import { inventoryError, namesWindows } from '../inventory-terms.js';
import type { AnsibleHost } from './groups.js';
import { shellWords } from './ini.js';
import { vaultHeader } from './variable-files.js';

/** Where a host has several of one setting's names, the first wins. */
const names = {
  address: ['ansible_ssh_host', 'ansible_host'],
  user: ['ansible_ssh_user', 'ansible_user'],
  port: ['ansible_ssh_port', 'ansible_port'],
  key: ['ansible_ssh_private_key_file', 'ansible_private_key_file'],
  password: ['ansible_ssh_password', 'ansible_ssh_pass', 'ansible_password'],
  sshArguments: ['ansible_ssh_args', 'ansible_ssh_common_args', 'ansible_ssh_extra_args'],
  marks: ['ansible_connection', 'ansible_shell_type', 'ansible_os_family', 'ansible_group_priority'],
};
const maxTemplateLength = 4096;
const maxNamesShown = 10;

function someOf(all: Iterable<string>): string {
  const list = [...new Set(all)];
  const more = list.length > maxNamesShown ? ` and ${list.length - maxNamesShown} more` : '';
  return list.slice(0, maxNamesShown).join(', ') + more;
}

/** Fills in {{ other_variable }}. Undefined for a value that only Ansible could work out. */
function evaluate({ name: host, variables }: AnsibleHost, name: string): string | undefined {
  const lookUp = (key: string): string => {
    const given = key === 'inventory_hostname' ? host : variables[key];
    const value = isMapping(given) ? given.__ansible_unsafe : given;
    return typeof value === 'string' || typeof value === 'number' ? String(value) : '{{?}}';
  };
  let text = lookUp(name);
  for (let round = 0; round < 10 && text.length < maxTemplateLength; round++)
    text = text.replace(/\{\{\s*(\w+)\s*\}\}/g, (_, key: string) => lookUp(key).slice(0, maxTemplateLength));
  return /\{[{%]/.test(text) || text.includes(vaultHeader) ? undefined : text;
}

function connectionOf(host: AnsibleHost): string {
  return evaluate(host, 'ansible_connection')?.replace(/.*\./, '') ?? 'ssh';
}

const usesWinRm = (host: AnsibleHost): boolean => ['winrm', 'psrp'].includes(connectionOf(host));
const isRemote = (host: AnsibleHost): boolean =>
  usesWinRm(host) || /ssh|^smart$|^paramiko$/.test(connectionOf(host));

function isMarkedWindows(host: AnsibleHost): boolean {
  const marks = ['ansible_shell_type', 'ansible_os_family'].map((name) => evaluate(host, name) ?? '');
  return (
    usesWinRm(host) ||
    marks.some((mark) => /^(?:cmd|powershell|windows)$/i.test(mark)) ||
    host.groups.some(({ name }) => namesWindows(name))
  );
}

function chooseWindows(hosts: AnsibleHost[], label: string, warn: (message: string) => void): AnsibleHost[] {
  const remote = hosts.filter(isRemote);
  const marked = remote.filter(isMarkedWindows);
  const chosen = new Set(marked.length > 0 ? marked : remote);
  const howToMark = 'To mark one, put it in a group named windows, or give it ansible_shell_type=powershell.';
  if (marked.length === 0 && remote.length > 0)
    warn(
      `${label} does not say which hosts run Windows, so all are taken to: ${someOf(remote.map(({ name }) => name))}. ${howToMark}`,
    );
  const others = hosts.filter((host) => !chosen.has(host)).map(({ name }) => name);
  if (others.length > 0)
    warn(
      `${label} has hosts that are not marked as Windows machines, which are left out: ${someOf(others)}. ${howToMark}`,
    );
  return [...chosen];
}

/** Takes the bastion from ssh's arguments. Going without one that was asked for could reach another machine. */
function readSshArguments(words: string[], where: string): { jump?: string; unused: string[] } {
  const options = words.flatMap((word, index) => {
    const [, flag, attached] = /^(-\w)(.*)$/s.exec(word) ?? [];
    const value = attached || (words[index + 1] ?? '');
    if (flag === '-o') return [/^(\w*)[\s=]*(.*)$/s.exec(value)!.slice(1)];
    return flag ? [[flag === '-J' ? 'ProxyJump' : flag, value]] : [];
  });
  const isProxy = ([name = '']: string[]): boolean => /^proxy(?:jump|command)$/i.test(name);
  const unused = options.filter((option) => !isProxy(option)).map(([name = '']) => name);
  const [name = '', value] = options.find(isProxy) ?? [];
  if (value === undefined || /jump/i.test(name)) return { jump: value, unused };
  const [, jump] = /^ssh (\w\S*)$/.exec(value.replace(/ -(?:q\b|W ?\[?%h\]?:%p)/g, '')) ?? [];
  if (jump) return { jump, unused };
  throw inventoryError(
    where,
    'is more than `ssh -W %h:%p BASTION`',
    'Move it to your SSH config, where any ProxyCommand works.',
  );
}

function entryOf(host: AnsibleHost, label: string, warn: (message: string) => void): HostEntry {
  const nameIn = (candidates: string[]): string | undefined =>
    candidates.find((name) => (host.variables[name] ?? '') !== '');
  const where = (what: string): string => `${label}: the ${what} of ${host.name}`;
  function required(...candidates: string[]): string | undefined {
    const name = nameIn(candidates);
    const value = name && evaluate(host, name);
    if (name === undefined || value !== undefined) return value;
    throw inventoryError(
      where(name),
      'is encrypted, or is a template that winnode cannot fill in',
      'Write the value out.',
    );
  }

  const [address = host.name, user, key] = [names.address, names.user, names.key].map((each) =>
    required(...each),
  );
  const port = usesWinRm(host) ? undefined : required(...names.port);
  const passwordName = nameIn(names.password);
  const password = passwordName && evaluate(host, passwordName);
  if (passwordName && !password)
    warn(
      `${label}: ${passwordName} is encrypted or a template, so it is not used. Pass --password-file, or use a key.`,
    );
  const words = names.sshArguments.flatMap((name) => shellWords(required(name) ?? '', where(name)));
  const { jump, unused } = readSshArguments(words, where('ProxyCommand'));
  if (unused.length > 0)
    warn(`${label} has arguments for ssh that are not used: ${someOf(unused)}. Put them in your SSH config.`);

  const ssh = withoutUndefined({
    identity: key === undefined ? undefined : [key.replace(/^~(?=\/)/, homedir)],
    password,
    jump,
  });
  const endpoint = port === undefined ? address : `${isIPv6(address) ? `[${address}]` : address}:${port}`;
  // A child's settings beat its parent's. Priorities do not count, as `ansible-inventory --list` drops them.
  const groups = host.groups
    .toSorted((a, b) => a.depth - b.depth || (a.name < b.name ? -1 : 1))
    .map(({ name }) => name)
    .filter((name) => name !== 'all' && name !== 'ungrouped');
  return {
    target: user === undefined ? endpoint : `${user}@${endpoint.replace(/.*@/, '')}`,
    ...(address !== host.name && { alias: host.name }),
    ...(groups.length > 0 && { groups }),
    ...(Object.keys(ssh).length > 0 && { ssh }),
  };
}

export function entriesOf(hosts: AnsibleHost[], label: string, logger?: Logger): HostEntry[] {
  const warnings = new Set<string>();
  const warn = (message: string): void => void warnings.add(message);
  const chosen = chooseWindows(hosts, label, warn);
  const entries = chosen.map((host) => entryOf(host, label, warn));
  for (const warning of warnings) logger?.warn(warning);
  if (chosen.some(usesWinRm))
    logger?.info(`${label} has hosts for WinRM. winnode reaches them by SSH, and not on their ansible_port.`);
  const known = Object.values(names).flat();
  const unused = chosen.flatMap(({ variables }) =>
    Object.keys(variables).filter((name) => !known.includes(name)),
  );
  const miscased = unused.filter((name) => known.includes(name.toLowerCase()));
  if (miscased.length > 0)
    logger?.warn(`${label} has ${someOf(miscased)}, which Ansible and winnode read only in lower case.`);
  if (unused.length > 0)
    logger?.info(`${label} has variables that mean nothing to winnode: ${someOf(unused)}.`);
  return entries;
}
