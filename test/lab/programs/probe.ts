// Plays test/windows/ProbeService.cs, as no lab host has the compiler for it.
import type { StandInProgram } from '../contract.js';
import { Drive, untilStopped } from './runtime.js';

export const probe: StandInProgram = async (process) => {
  const [file = '', ...args] = process.args;
  const names = Object.keys(process.env).filter((name) => name.startsWith('PROBE_'));
  const variables = names.sort().map((name) => `${name}=${process.env[name]}`);
  new Drive(process.machine).write(file, [...args, ...variables].join('\0'));
  if (file.endsWith('-stay.txt')) process.outliveStop?.();
  process.reportRunning();
  await untilStopped(process.signal);
  return 0;
};
