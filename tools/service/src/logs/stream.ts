// The bytes of a log, from one PowerShell after another.
import { randomUUID } from 'node:crypto';
import {
  coreError,
  printable,
  raceAbort,
  resumeAfterDrop,
  throwIfAborted,
  withDeadline,
  workFolder,
  type Host,
  type OperationOptions,
  type OutputHandlers,
} from '@winnode/core';
import logsScript from '../../../../powershell/service/logs.ps1';

export interface StreamOptions extends OperationOptions, Pick<OutputHandlers, 'backlog'> {
  /** How many lines from the end to start at. The default is the whole file. */
  tail?: number;
  /** Goes on, across rotations and drops, until `signal` aborts. */
  follow?: boolean;
}

interface Request {
  path: string;
  tail: number | null;
  cursor: { offset: number; anchor: string } | null;
  seconds: number;
}

// After a drop or a kill, nobody can stop the host's PowerShell, so each ends by itself.
const followSeconds = 30;
const stopWaitMs = 5000;

/** `Host.call` answers only at its end, so this is an exec. The request is base64, and so stays data. */
function scriptFor(request: Request & { stopFile: string }): string {
  const encoded = Buffer.from(JSON.stringify(request)).toString('base64');
  const json = `[Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('${encoded}'))`;
  return `$ErrorActionPreference = 'Stop'\n${logsScript}\nSend-Log (ConvertFrom-Json -InputObject (${json}))\nexit 0`;
}

async function stop(host: Host, stopFile: string, running: Promise<unknown>): Promise<void> {
  if (!host.connected) return;
  const path = `${workFolder}\\${stopFile}`;
  const within = (work: (signal: AbortSignal) => Promise<unknown>): Promise<unknown> =>
    withDeadline({ timeoutMs: stopWaitMs, what: 'Stopping' }, work).catch(() => undefined);
  await within(async (signal) => {
    await host.files.write(path, new Uint8Array(), { signal });
    await raceAbort(running, signal);
  });
  if (host.connected) await within((signal) => host.files.remove(path, { signal }));
}

/** Moves the request's cursor along, so that the next run neither repeats nor misses a byte. */
async function runOnce(
  host: Host,
  request: Request,
  onBytes: (bytes: Buffer) => void,
  { signal, backlog }: StreamOptions,
): Promise<void> {
  throwIfAborted(signal);
  const stopFile = `logs-${randomUUID()}.stop`;
  let held = '';
  let problem = '';
  // Not the caller's signal: after that one, the exec is followed to its end.
  const abandon = new AbortController();
  const running = host.exec(scriptFor({ ...request, stopFile }), {
    signal: abandon.signal,
    backlog() {
      const wait = signal?.aborted ? undefined : backlog?.();
      return wait && raceAbort(wait, signal);
    },
    onStderr: (chunk) => (problem = (problem + chunk.toString()).slice(-1000)),
    onStdout(chunk) {
      const lines = (held + chunk.toString('latin1')).split('\n');
      held = lines.pop() ?? '';
      for (const line of signal?.aborted ? [] : lines) {
        // A login shell's profile may print lines of its own.
        const [, offset, anchor = '', base64 = ''] = /^log (\d+) (\S*) (\S*)\r?$/.exec(line) ?? [];
        if (offset === undefined) continue;
        request.cursor = { offset: Number(offset), anchor };
        onBytes(Buffer.from(base64, 'base64'));
      }
    },
  });
  try {
    if ((await raceAbort(running, signal)) === 0) return;
  } catch (error) {
    await stop(host, stopFile, running);
    throw error;
  } finally {
    abandon.abort();
  }
  throw coreError('SCRIPT_FAILED', `Cannot read ${printable(request.path)}: ${printable(problem).trim()}`, {
    hint: 'Check that administrators may read the file, and that no program has locked it.',
  });
}

export async function streamLog(
  host: Host,
  path: string,
  onBytes: (bytes: Buffer) => void,
  options: StreamOptions,
): Promise<void> {
  const request: Request = {
    path,
    tail: options.tail ?? null,
    cursor: null,
    seconds: options.follow ? followSeconds : 0,
  };
  do await resumeAfterDrop(host, options, () => runOnce(host, request, onBytes, options));
  while (options.follow);
}
