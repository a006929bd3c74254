// A subpath of its own, as every command's declaration imports the main entry and `--help` must not load env-paths.
import envPaths from 'env-paths';

/** WINNODE_CACHE_DIR, or winnode's folder in the user's cache. */
export function cacheFolder(): string {
  return process.env.WINNODE_CACHE_DIR || envPaths('winnode', { suffix: '' }).cache;
}
