import execScript from '../../../../powershell/core/exec.ps1';
import { isWinnodeError } from '../errors.js';
import { withDeadline } from '../waiting.js';
import { runBatch } from './batch.js';
import type { ExecOptions, Transport } from './host.js';
import { errorFromScript, type Reply } from './reply.js';
import type { WorkFolder } from './work-folder.js';

export async function execUserScript(
  transport: Transport,
  folder: WorkFolder,
  script: string,
  { timeoutMs, stopOnError = false, signal: parent, onStdout, onStderr, backlog }: ExecOptions,
): Promise<number> {
  let hasEnded = false;
  // winnode cannot tell what a user's script holds, so it stays off the command line.
  const call = {
    scripts: [execScript],
    function: 'Invoke-UserScript',
    args: { Text: script, StopOnError: stopOnError },
    secret: true,
    onUpdate: () => (hasEnded = true),
  };
  let reply: Reply | undefined;
  try {
    await withDeadline({ timeoutMs, what: 'The script', signal: parent }, (signal) =>
      runBatch(transport, folder, {
        calls: [call],
        signal,
        onStdout,
        onStderr,
        backlog,
        onReply: (_, received) => (reply = received),
      }),
    );
  } catch (error) {
    // A script may end its own process. Status 0 alone proves nothing: a PowerShell that failed to start gives it too.
    const status = isWinnodeError(error, 'NO_REPLY') ? Number(error.details?.status) : undefined;
    if (status || (status === 0 && hasEnded)) return status;
    if (!reply) throw error;
  }
  if (reply?.error) throw errorFromScript(reply.error, undefined);
  return Number(reply?.result);
}
