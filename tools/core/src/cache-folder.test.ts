import { afterEach, expect, jest, test } from '@jest/globals';
import { cacheFolder } from './cache-folder.js';

afterEach(() => void jest.restoreAllMocks());

test("is winnode's folder in the user's cache, unless WINNODE_CACHE_DIR names another", () => {
  const { WINNODE_CACHE_DIR, ...others } = process.env;
  jest.replaceProperty(process, 'env', others);
  expect(cacheFolder()).toMatch(/\/winnode$/);
  process.env.WINNODE_CACHE_DIR = `${WINNODE_CACHE_DIR ?? ''}/elsewhere`;
  expect(cacheFolder()).toMatch(/\/elsewhere$/);
});
