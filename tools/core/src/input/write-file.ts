import { randomUUID } from 'node:crypto';
import { realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { coreError } from '../error-catalog.js';
import { messageOf, systemCodeOf } from '../errors.js';

/**
 * Leaves the whole old file or the whole new one, and never a moment with a wider mode.
 * write-file-atomic would override the umask, and add signal handlers to the program that embeds us.
 */
export async function writeFileAtomically(
  path: string,
  content: string | Uint8Array,
  mode = 0o644,
): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const temporary = `${target}.${randomUUID().slice(0, 8)}.tmp`;
  try {
    const existing = await stat(path).catch(() => undefined);
    // Renaming over a pipe or a device such as /dev/stdout would replace it.
    if (existing && !existing.isFile()) return await writeFile(path, content);
    await writeFile(temporary, content, { mode, flag: 'wx' });
    await rename(temporary, target);
  } catch (cause) {
    await rm(temporary, { force: true }).catch(() => undefined);
    const reason = systemCodeOf(cause) === 'ENOENT' ? 'its folder does not exist' : messageOf(cause);
    throw coreError('OUTPUT_UNWRITABLE', `Cannot write ${path}: ${reason}.`, { cause });
  }
}
