import { expect, test } from '@jest/globals';
import { compressedShare, type Costs } from './choice.js';

// 300 MB that shrink to 30%, with a full cache and a quick host.
const usual: Costs = { link: 2400, compress: 0, unpack: 500, store: 1000, linkBacklog: 0, hostBacklog: 0 };

test.each<[string, Partial<Costs>, number, number]>([
  ['100 Mbit/s', { link: 24_000 }, 0.3, 1],
  ['100 Mbit/s, a cold cache and a slow host', { link: 24_000, compress: 4000, unpack: 5000 }, 0.3, 1],
  ['100 Mbit/s and a client with one slow core', { link: 24_000, compress: 20_000 }, 0.3, 0.7],
  ['1 Gbit/s', {}, 0.3, 0.9],
  ['1 Gbit/s and a host that unpacks as it stores', { unpack: 0 }, 0.3, 1],
  ['1 Gbit/s and a slow host', { unpack: 5000 }, 0.3, 0.25],
  ['1 Gbit/s and a slow host that is behind', { unpack: 5000, hostBacklog: 2500 }, 0.3, 0.05],
  ['1 Gbit/s and a cold cache', { compress: 4000 }, 0.3, 0.45],
  ['10 Gbit/s and a slow host', { link: 240, unpack: 5000 }, 0.3, 0],
  ['a host whose disk sets the time', { store: 30_000, unpack: 2000 }, 0.3, 1],
  ['a link that is behind', { unpack: 5000, linkBacklog: 10_000 }, 0.3, 1],
  ['content that will not shrink, and a slow host', { unpack: 5000 }, 1, 0.3],
  ['a host that has not been measured', { unpack: 0, store: 0 }, 0.3, 1],
])('the compressed share with %s', (_, costs, ratio, share) => {
  expect(compressedShare({ ...usual, ...costs }, ratio)).toBe(share);
});
