import { expect, test } from '@jest/globals';
import { flatten } from './engine/step.js';
import * as lists from './lists.js';

const idsOf = (steps) => steps.map(({ id }) => id);

test('the ids that JSON and progress events publish stay as they are', () => {
  const ids = Object.entries(lists).map(([name, steps]) => [name, idsOf(flatten(steps))]);
  expect(Object.fromEntries(ids)).toEqual({
    join: [
      'earlier-script',
      'replace',
      'versions',
      'stale',
      'features',
      'files',
      'trust',
      'defender',
      'credentials',
      'approval',
      'services-join',
      'images',
      'registered',
      'cordon',
      'certificates',
      'labels',
      'services-registered',
      'network',
      'services-network',
      'log-rotation',
      'authorized-keys',
      'ready',
      'verify',
    ],
    confirm: ['ready', 'verify'],
    maintain: ['earlier-script', 'script', 'reboot', 'network', 'verify'],
    reset: [
      'earlier-script',
      'services',
      'registered',
      'credentials',
      'network',
      'trust',
      'defender',
      'log-rotation',
      'files',
    ],
  });
});

test('--skip can leave out only these steps', () => {
  const optional = flatten(lists.join).filter((step) => step.optional);
  expect(idsOf(optional)).toEqual([
    'features',
    'trust',
    'images',
    'labels',
    'log-rotation',
    'authorized-keys',
  ]);
});
