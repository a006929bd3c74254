import { writeFile } from 'node:fs/promises';
import { findProgram } from '../../scripts/lab-programs.js';
import { timeProgram, type BenchLab } from './processes.js';

/** `put -r` with OpenSSH's own client and its defaults. It verifies nothing. */
export async function timeSftp(lab: BenchLab, source: string, folderName: string): Promise<number> {
  const batch = `${source}.sftp`;
  await writeFile(batch, `put -r "${source}" /C:/${folderName}\n`);
  const args = ['-q', '-F', lab.sshConfig, '-b', batch, lab.hosts[0]!.nodeName];
  return (await timeProgram(findProgram('sftp'), args)).seconds;
}
