// Which hosts a `maintain` has yet to finish. A finished node looks like one that was never begun, so it is noted here.
import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { coreError, messageOf, sha256, systemCodeOf, writeFileAtomically } from '@winnode/core';
import type { CheckedEntry } from '../config/entries.js';
import { withoutUser } from '../config/select.js';
import type { HostRun } from '../hosts/host-run.js';
import type { Session } from '../session/io.js';

const formatVersion = 1;
const withoutResume = 'name the hosts that are left, and leave out --resume.';

interface Note {
  version: number;
  target: string;
  hasScript: boolean;
}

/** One file for each host, so that runs over other hosts, or over some of the same, keep each other's notes right. */
function pathOf(folder: string, { cluster }: Session, { target }: CheckedEntry): string {
  const host = withoutUser(target).toLowerCase();
  return join(folder, `${sha256(`${cluster.server} ${host}`)}.json`);
}

async function readNote(path: string): Promise<Note | undefined> {
  try {
    const note = JSON.parse(await readFile(path, 'utf8')) as Note;
    if (note.version === formatVersion) return note;
    throw new Error(`Its version is ${note.version}`);
  } catch (cause) {
    if (systemCodeOf(cause) === 'ENOENT') return undefined;
    throw coreError('BAD_INPUT', `Cannot resume, as ${path} is unreadable. ${messageOf(cause)}.`, {
      hint: `To go on, ${withoutResume}`,
    });
  }
}

/** The targets that are left of an earlier run. */
export async function readUnfinished(session: Session): Promise<Set<string>> {
  const { progressDir, run } = session.options;
  if (progressDir === undefined) throw coreError('USAGE', 'resume needs the progressDir of the earlier run.');
  const targets = new Set<string>();
  for (const entry of session.entries) {
    const note = await readNote(pathOf(progressDir, session, entry));
    if (note?.hasScript && !run) {
      throw coreError(
        'USAGE',
        `The run that stopped had a script for ${entry.target}, and this one has none.`,
        {
          hint: `Pass --run again. To reboot without a script, ${withoutResume}`,
        },
      );
    }
    if (note) targets.add(entry.target);
  }
  if (targets.size > 0) return targets;
  throw coreError('USAGE', 'This machine knows of no unfinished run on these hosts.', {
    hint: `If it ran on another machine or as another user, ${withoutResume}`,
  });
}

/** A run goes on where nothing can be noted, as with a read-only home folder. */
export async function noteUnfinished(session: Session): Promise<void> {
  const { progressDir, dryRun, run, logger } = session.options;
  if (progressDir === undefined || dryRun) return;
  try {
    await mkdir(progressDir, { recursive: true });
    for (const entry of session.entries) {
      const note: Note = { version: formatVersion, target: entry.target, hasScript: run !== undefined };
      await writeFileAtomically(pathOf(progressDir, session, entry), JSON.stringify(note));
    }
  } catch (error) {
    logger?.warn(`If this run stops, --resume will not work. ${messageOf(error)}`);
    // With only some of the notes, the other hosts would pass for finished.
    await Promise.allSettled(session.entries.map((entry) => rm(pathOf(progressDir, session, entry))));
  }
}

export async function noteFinished(session: Session, run: HostRun): Promise<void> {
  const { progressDir, dryRun } = session.options;
  if (progressDir === undefined || dryRun) return;
  await rm(pathOf(progressDir, session, run.entry)).catch((error: unknown) => {
    if (!['ENOENT', 'ENOTDIR'].includes(systemCodeOf(error) ?? ''))
      run.warn(`It is finished, but --resume would do it again. ${messageOf(error)}`);
  });
}
