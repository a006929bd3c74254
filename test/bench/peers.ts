import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import ssh2 from 'ssh2';
import { findProgram } from '../../scripts/lab-programs.js';
import { timeProgram, type BenchLab } from './processes.js';

/** `put -r` with OpenSSH's own client and its defaults. It verifies nothing. */
export async function timeSftp(
  lab: BenchLab,
  source: string,
  folderName: string,
  flags: string[] = [],
): Promise<number> {
  const batch = `${source}.sftp`;
  await writeFile(batch, `put -r "${source}" /C:/${folderName}\n`);
  const args = ['-q', '-F', lab.sshConfig, '-b', batch, ...flags, lab.hosts[0]!.nodeName];
  return (await timeProgram(findProgram('sftp'), args)).seconds;
}

/** WMCO compresses when its image is built, so this is not timed. */
export async function gzipBeforehand(source: string): Promise<Map<string, Buffer>> {
  const archives = new Map<string, Buffer>();
  for (const name of await readdir(source)) {
    archives.set(name, await promisify(gzip)(await readFile(join(source, name)), { level: 9 }));
  }
  return archives;
}

async function runPowerShell(client: ssh2.Client, script: string): Promise<void> {
  const encoded = Buffer.from(`$ErrorActionPreference = 'Stop'; ${script}`, 'utf16le').toString('base64');
  const command = `powershell.exe -NoProfile -NonInteractive -EncodedCommand ${encoded}`;
  const channel = await promisify<string, ssh2.ClientChannel>(client.exec.bind(client))(command);
  channel.end();
  channel.resume().stderr.resume();
  const [code] = await once(channel, 'close');
  if (code !== 0) throw new Error(`PowerShell ended with ${code}: ${script}`);
}

async function writeOneBlockAtATime(
  client: ssh2.Client,
  folder: string,
  name: string,
  content: Buffer,
): Promise<void> {
  const sftp = await promisify<ssh2.SFTPWrapper>(client.sftp.bind(client))();
  await new Promise((resolve) => sftp.mkdir(folder, resolve));
  const handle = await promisify<string, 'w', Buffer>(sftp.open.bind(sftp))(`${folder}/${name}`, 'w');
  const blockBytes = 32 * 1024;
  // ssh2 would split a block in two for a server that it does not know as OpenSSH, and halve the baseline's speed.
  Object.assign(sftp, { _maxWriteLen: blockBytes });
  for (let offset = 0; offset < content.length; offset += blockBytes) {
    await promisify(sftp.write.bind(sftp))(
      handle,
      content,
      offset,
      Math.min(blockBytes, content.length - offset),
      offset,
    );
  }
  await promisify(sftp.close.bind(sftp))(handle);
  sftp.end();
}

/**
 * A replay of how WMCO copies, not WMCO itself: for each file in turn a PowerShell start to look for it, a new
 * SFTP session with one 32 KiB write in flight, and a PowerShell start to unpack. It verifies nothing.
 */
export async function timeWmcoBaseline(
  lab: BenchLab,
  archives: Map<string, Buffer>,
  folderName: string,
): Promise<number> {
  const [, username, host, port] = /^(.*)@(.*):(\d+)$/.exec(lab.hosts[0]!.target)!;
  const privateKey = await readFile(lab.identity);
  const startedAt = performance.now();
  const client = new ssh2.Client();
  try {
    await once(client.connect({ host, port: Number(port), username, privateKey }), 'ready');
    client.setNoDelay(true);
    for (const [name, archive] of archives) {
      const path = `C:\\${folderName}\\${name}`;
      await runPowerShell(client, `Test-Path '${path}'`);
      await writeOneBlockAtATime(client, `/C:/${folderName}`, `${name}.gz`, archive);
      await runPowerShell(
        client,
        `$path = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath('${path}')
        $gzip = [IO.Compression.GZipStream]::new([IO.File]::OpenRead("$path.gz"), [IO.Compression.CompressionMode]::Decompress)
        $file = [IO.File]::Create($path)
        $gzip.CopyTo($file); $file.Dispose(); $gzip.Dispose()
        [IO.File]::Delete("$path.gz")`,
      );
    }
    return (performance.now() - startedAt) / 1000;
  } finally {
    client.on('error', () => undefined).end();
  }
}
