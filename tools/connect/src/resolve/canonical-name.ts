import { lookup as systemLookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';

interface CanonicalRules {
  domains: readonly string[];
  maxDots: number;
  lookup: LookupFunction | undefined;
}

/** CanonicalizeHostname's search. Undefined if the name resolves under none of the domains. */
export async function canonicalName(
  name: string,
  { domains, maxDots, lookup = systemLookup }: CanonicalRules,
): Promise<string | undefined> {
  if (isIP(name) || name.split('.').length - 1 > maxDots) return name;
  const candidates = name.endsWith('.') ? [name] : domains.map((domain) => `${name}.${domain}.`);
  for (const candidate of candidates) {
    const resolves = await new Promise((done) => lookup(candidate, { all: true }, (error) => done(!error)));
    if (resolves) return candidate.slice(0, -1).toLowerCase();
  }
  return undefined;
}
