import { isUtf8 } from 'node:buffer';
import { coreError, printableLine, sha256 } from '@winnode/core';
import { formatTable, type CommandResult } from '@winnode/core/cli';
import { kubeletArguments } from './kubelet.js';
import { ignitionSourceFrom, resolveIgnition, type Ignition, type IgnitionOptions } from './resolve.js';

interface Request {
  source: string;
  file: string | undefined;
  kubeletArgs: boolean;
}

export async function showIgnition(
  { source, file, kubeletArgs }: Request,
  options: IgnitionOptions,
): Promise<CommandResult> {
  if (file !== undefined && kubeletArgs) throw coreError('USAGE', 'Give --file or --kubelet-args, not both.');
  const ignition = await resolveIgnition(ignitionSourceFrom(source), options);
  if (file !== undefined) return showFile(file, await ignition.requireFile(file));
  return kubeletArgs ? showArguments(await kubeletArguments(ignition)) : showListing(ignition);
}

function showFile(path: string, bytes: Buffer): CommandResult {
  const encoding = isUtf8(bytes) ? 'utf8' : 'base64';
  const data = {
    path,
    size: bytes.length,
    sha256: sha256(bytes),
    encoding,
    content: bytes.toString(encoding),
  };
  return { changed: false, data, text: bytes };
}

function showArguments(flags: Record<string, string>): CommandResult {
  const lines = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  return { changed: false, data: { kubeletArguments: flags }, text: lines.map(printableLine).join('\n') };
}

function showListing({ version, files, units }: Ignition): CommandResult {
  const rows = files.map(({ path, mode, scheme }) => [
    mode?.toString(8).padStart(4, '0') ?? '-',
    scheme,
    path,
  ]);
  return {
    changed: false,
    data: {
      version,
      files,
      units: units.map(({ name, dropins }) => ({ name, dropins: dropins.map((dropin) => dropin.name) })),
    },
    text: formatTable([['MODE', 'SOURCE', 'PATH'], ...rows]),
  };
}
