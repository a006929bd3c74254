// IPv4 arithmetic. Text that is no address or network gives NaN, which is inside nothing.
import { isIPv4 } from 'node:net';

export const numberOf = (address: unknown): number =>
  typeof address === 'string' && isIPv4(address)
    ? address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0)
    : NaN;

export function boundsOf(cidr: unknown): { first: number; last: number } {
  const [, address, prefix] = /^(.*)\/(\d|[12]\d|3[0-2])$/.exec(String(cidr)) ?? [];
  const size = 2 ** (32 - Number(prefix));
  const first = Math.floor(numberOf(address) / size) * size;
  return { first, last: first + size - 1 };
}

export function addressIn(cidr: string, offset: number): string {
  const value = boundsOf(cidr).first + offset;
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join('.');
}

export function covers(outer: unknown, inner: unknown): boolean {
  const [wide, narrow] = [boundsOf(outer), boundsOf(inner)];
  return wide.first <= narrow.first && narrow.last <= wide.last;
}
