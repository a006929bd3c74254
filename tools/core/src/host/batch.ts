import { randomBytes } from 'node:crypto';
import commonScript from '../../../../powershell/core/common.ps1';
import primitivesScript from '../../../../powershell/core/primitives.ps1';
import runtimeScript from '../../../../powershell/core/runtime.ps1';
import { coreError } from '../error-catalog.js';
import { printable } from '../redact.js';
import { retry } from '../retry.js';
import { raceAbort } from '../waiting.js';
import { ClixmlDecoder } from './clixml.js';
import { lockFolder, type HostCall, type OutputHandlers, type Transport } from './host.js';
import { launcherCommand, maxCommandLine } from './launcher.js';
import { ReplyReader } from './reply-reader.js';
import { decodeReply, type Reply } from './reply.js';
import { workFile, type WorkFolder } from './work-folder.js';

export const defaultCallTimeoutMs = 120_000;
const diagnosisLength = 600;

export interface Batch extends OutputHandlers {
  calls: readonly HostCall[];
  /** Called for each call in turn, as its reply arrives. */
  onReply(index: number, reply: Reply): void;
}

function requestFor(calls: readonly HostCall[], scripts: readonly string[], marker: string): string {
  return JSON.stringify({
    // The marker also keeps the hash of a secret request from being guessed.
    marker,
    scripts,
    calls: calls.map((call) => ({
      command: call.function,
      arguments: call.args ?? {},
      administrator: call.administrator ?? call.lock !== undefined,
      lock: call.lock
        ? { folder: lockFolder, name: call.lock, waitMs: call.timeoutMs ?? defaultCallTimeoutMs }
        : null,
    })),
  });
}

/** Runs some calls in one exec. It rejects unless each of them got its reply. */
export function runBatch(transport: Transport, folder: WorkFolder, batch: Batch): Promise<void> {
  let unanswered = batch.calls.length;
  const onReply: Batch['onReply'] = (index, reply) => {
    unanswered--;
    batch.onReply(index, reply);
  };
  return retry(
    (attempt) =>
      attemptBatch(transport, folder, { ...batch, onReply }, attempt > 1).catch((error: unknown) => {
        // A caller that has its answers often cancels before the exec has ended.
        if (unanswered > 0 || !transport.connected) folder.forget();
        throw error;
      }),
    // Runs that got in each other's way must not try again in step.
    { retries: 5, minTimeout: 50, randomize: true, shouldRetry: ({ code }) => code === 'SCRIPT_CORRUPTED' },
  );
}

async function attemptBatch(
  transport: Transport,
  folder: WorkFolder,
  batch: Batch,
  doubted: boolean,
): Promise<void> {
  const marker = `winnode${randomBytes(8).toString('hex')}`;
  const runtime = workFile(runtimeScript, 'ps1');
  const sources = new Set([primitivesScript, commonScript, ...batch.calls.flatMap((call) => call.scripts)]);
  const scripts = [...sources].map((source) => workFile(source, 'ps1'));
  const names = scripts.map(({ name }) => name);
  const request = workFile(requestFor(batch.calls, names, marker), 'json');

  const inlineCommand = launcherCommand(marker, runtime.name, request.content.toString('base64'));
  const inline = inlineCommand.length < maxCommandLine && !batch.calls.some((call) => call.secret);
  try {
    const uploads = [runtime, ...scripts].map((script) => folder.provideScript(script, { doubted }));
    if (!inline) uploads.push(folder.provideRequest(request));
    await raceAbort(Promise.all(uploads), batch.signal);
    const command = inline ? inlineCommand : launcherCommand(marker, runtime.name, request.name);
    const outcome = await launch(transport, command, marker, batch);
    if (outcome === 'stale')
      throw coreError('SCRIPT_CORRUPTED', "winnode's scripts did not reach the host's disk intact.");
    if (outcome === 'constrained')
      throw coreError('CONSTRAINED_LANGUAGE', 'PowerShell on the host runs in Constrained Language Mode.');
  } finally {
    folder.releaseRequest(request);
  }
}

async function launch(
  transport: Transport,
  command: string,
  marker: string,
  batch: Batch,
): Promise<'done' | 'stale' | 'constrained'> {
  let answered = 0;
  let refusal: 'stale' | 'constrained' | undefined;
  let unreadable: Error | undefined;
  let diagnosis = '';
  const note = (forward: OutputHandlers['onStdout']) => (chunk: Buffer) => {
    diagnosis = (diagnosis + chunk.toString()).slice(-diagnosisLength);
    forward?.(chunk);
  };
  const take = (reply: Reply): void =>
    'update' in reply ? batch.calls[answered]?.onUpdate?.(reply.update) : batch.onReply(answered++, reply);
  const stderr = new ClixmlDecoder(note(batch.onStderr));
  const stdout = new ReplyReader(
    marker,
    (line) => {
      if (line.startsWith('!')) refusal = line === '!stale' ? 'stale' : 'constrained';
      else take(decodeReply(line));
    },
    note(batch.onStdout),
  );

  const status = await transport.run(command, {
    signal: batch.signal,
    backlog: batch.backlog,
    onStderr: (chunk) => stderr.push(chunk),
    onStdout: (chunk) => {
      // Thrown from here, an error would escape into the socket's event handler.
      try {
        if (!unreadable) stdout.push(chunk);
      } catch (error) {
        unreadable = error as Error;
      }
    },
  });
  stdout.end();
  stderr.end();
  if (unreadable) throw unreadable;
  if (refusal) return refusal;
  if (answered >= batch.calls.length) return 'done';
  const output = printable(diagnosis).trim();
  throw coreError(
    'NO_REPLY',
    `PowerShell ended with status ${status} and no answer.${output && ` It said: ${output}`}`,
    {
      details: { status },
    },
  );
}
