// Flannel's net-conf.json. Go reads its keys in any letter case, so this does too.
import { isMapping } from '@winnode/core';

type Fields = Readonly<Record<string, unknown>>;

export interface NetConf {
  network: string | undefined;
  ipv6: boolean;
  type: string;
  /** As written: Linux and Windows have different defaults. */
  vni: number | undefined;
  port: number | undefined;
  directRouting: boolean;
  gbp: boolean;
  /** Of the HNS network. */
  name: string;
  macPrefix: string | undefined;
}

export const lowestWindowsVni = 4096;
export const windowsPort = 4789;

function keyIn(fields: Fields, name: string): string {
  return Object.keys(fields).findLast((key) => key.toLowerCase() === name.toLowerCase()) ?? name;
}

function read(text: string): { top: Fields; backend: Fields } {
  const parsed: unknown = JSON.parse(text);
  const top = isMapping(parsed) ? parsed : {};
  const backend = top[keyIn(top, 'Backend')];
  return { top, backend: isMapping(backend) ? backend : {} };
}

/** Throws for text that is no JSON. */
export function parseNetConf(text: string): NetConf {
  const { top, backend } = read(text);
  const field = <Value>(fields: Fields, name: string): Value | undefined =>
    (fields[keyIn(fields, name)] || undefined) as Value | undefined;
  const type = field<string>(backend, 'Type')?.toLowerCase() ?? 'udp';
  const vni = field<number>(backend, 'VNI');
  return {
    network: field(top, 'Network'),
    ipv6: field(top, 'EnableIPv6') === true,
    type,
    vni,
    port: field(backend, 'Port'),
    directRouting: field(backend, 'DirectRouting') === true,
    gbp: field(backend, 'GBP') === true,
    name: field(backend, 'Name') ?? (type === 'vxlan' ? `flannel.${vni ?? lowestWindowsVni}` : 'cbr0'),
    macPrefix: field(backend, 'MacPrefix'),
  };
}

/** Keeps every other field. */
export function withBackend(text: string, changes: Fields): string {
  const { top, backend } = read(text);
  const changed = Object.entries(changes).map(([name, value]) => [keyIn(backend, name), value] as const);
  const result = { ...top, [keyIn(top, 'Backend')]: { ...backend, ...Object.fromEntries(changed) } };
  return `${JSON.stringify(result, null, 2)}\n`;
}
