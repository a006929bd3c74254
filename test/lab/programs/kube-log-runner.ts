import type { StandInProgram } from '../contract.js';
import { Flags, goDuration, quantity, UsageError } from './flags.js';
import { Drive, messageOf, minorOf } from './runtime.js';

export const kubeLogRunner: StandInProgram = async (process) => {
  try {
    const rotation = minorOf(process.version) >= 34 ? 'log-file-size log-file-age flush-interval' : '';
    const flags = new Flags(process.args, {
      style: 'flag',
      values: `log-file ${rotation}`,
      switches: 'also-stdout redirect-stderr',
    });
    flags.expect('log-file-size', quantity);
    flags.expect('log-file-age', goDuration);
    flags.expect('flush-interval', goDuration);
    const [exe, ...args] = flags.rest;
    if (exe === undefined) throw new Error('not enough arguments to run');

    const drive = new Drive(process.machine);
    const logFile = flags.get('log-file');
    const write = logFile
      ? drive.openLog(logFile, process.signal)
      : (text: string): void => process.stdout(text);
    if (!drive.isFile(exe)) throw new Error(`starting command: exec: "${exe}": file does not exist`);
    const code = await process.spawn(exe, args, write);
    if (code !== 0) throw new Error(`running command: exit status ${code}`);
    return 0;
  } catch (error) {
    // Its own errors go to its stderr, never to the log file.
    process.stderr(`${messageOf(error)}\n`);
    return error instanceof UsageError ? 2 : 1;
  }
};
