// What `terraform output -json` prints, for all outputs or for one. An output has no fixed shape, so none is guessed at.
import { isIP } from 'node:net';
import { isMapping, type Logger } from '@winnode/core';
import type { HostEntry } from '../options.js';
import { inventoryError, namesWindows } from './inventory-terms.js';

const hint =
  'Give one output that is a list or a map of addresses, as `terraform output -json NAME` prints it.';

function isAddress(value: unknown): value is string {
  if (typeof value !== 'string') return false;
  const host = value.replace(/^[^@]*@/, '').replace(/^([^:]*):\d+$/, '$1');
  return isIP(host) !== 0 || /^(?:[\w-]{1,63}\.){1,126}[a-z][\w-]{0,62}$/i.test(host);
}

/** Each machine of a list, a map or a single value, with its key in a map. */
function machinesOf(value: unknown): [alias: string | undefined, machine: unknown][] {
  return isMapping(value)
    ? Object.entries(value)
    : [value].flat().map((machine: unknown) => [undefined, machine]);
}

function holdsAddresses(value: unknown): boolean {
  return machinesOf(value).some(([, machine]) =>
    (isMapping(machine) ? Object.values(machine) : [machine]).some(isAddress),
  );
}

function entriesOf(value: unknown, label: string): HostEntry[] {
  return machinesOf(value).map(([key, machine], index) => {
    const where = `${label}: ${key ?? `item ${index + 1}`}`;
    if (typeof machine === 'string' && machine !== '') return { target: machine, ...(key && { alias: key }) };
    const { name = key, user, username = user, port, ...fields } = isMapping(machine) ? machine : {};
    const found = Object.keys(fields).filter(
      (field) => isAddress(fields[field]) || /^(?:target|host|address)$/.test(field),
    );
    if (found.length > 1) throw inventoryError(where, `has several addresses: ${found.join(', ')}`, hint);
    const address = fields[found[0] ?? ''];
    if (typeof address !== 'string' || address === '') throw inventoryError(where, 'has no address', hint);
    const endpoint =
      typeof port === 'number' || typeof port === 'string'
        ? `${isIP(address) === 6 ? `[${address}]` : address}:${port}`
        : address;
    return {
      target: typeof username === 'string' ? `${username}@${endpoint}` : endpoint,
      ...(typeof name === 'string' && { alias: name }),
    };
  });
}

export function isAllOutputs(
  parsed: unknown,
): parsed is Record<string, { value: unknown; sensitive?: unknown }> {
  return (
    isMapping(parsed) &&
    Object.values(parsed).every((output) => isMapping(output) && 'value' in output && 'type' in output)
  );
}

export function hostsFromTerraform(parsed: unknown, label: string, logger?: Logger): HostEntry[] {
  if (!isAllOutputs(parsed)) return entriesOf(parsed, label);
  const names = Object.keys(parsed);
  const possible = names.filter((name) => !parsed[name]?.sensitive && holdsAddresses(parsed[name]?.value));
  const marked = possible.filter(namesWindows);
  const [chosen, ...rivals] = marked.length > 0 ? marked : possible;
  if (chosen === undefined)
    throw inventoryError(label, 'has no output with addresses that is not sensitive', hint);
  if (rivals.length > 0)
    throw inventoryError(
      label,
      `has several outputs with addresses: ${[chosen, ...rivals].join(', ')}`,
      hint,
    );
  if (marked.length === 0)
    logger?.warn(`${label} does not say which hosts run Windows, so those of ${chosen} are taken to.`);
  const others = names.filter((name) => name !== chosen);
  if (others.length > 0)
    logger?.info(`${label} gives the hosts of ${chosen}, and not of ${others.join(', ')}.`);
  return entriesOf(parsed[chosen]?.value, `${label}, output ${chosen}`).map((entry) => ({
    ...entry,
    groups: [chosen],
  }));
}
