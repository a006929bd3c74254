import { decodeText, windowsPathKey, type FolderSpec, type Host, type OperationOptions } from '@winnode/core';
import aclScript from '../../../powershell/transfer/acl.ps1';
import inspectScript from '../../../powershell/transfer/files-inspect.ps1';
import filesScript from '../../../powershell/transfer/files.ps1';
import { errorCatalog } from './errors.js';
import { layOut } from './layout.js';
import { uploadFolder } from './upload-folder.js';

const maxTextBytes = 256 * 1024;

export type FolderProblem = 'missing' | 'owner' | 'acl' | 'junction' | 'not-a-folder';

export interface FileState {
  path: string;
  kind: 'missing' | 'file' | 'folder' | 'link';
  /** Both are absent for a file that administrators may not read. */
  sha256?: string;
  size?: number;
  /** For a file in `readText` that is text of up to 256 KiB. Lines end in `\n`. */
  text?: string;
  /** It is in a restricted folder, but has a foreign owner or a looser ACL. */
  exposed: boolean;
  /** An earlier run left all or part of a new copy beside it. */
  staged: boolean;
  /** A commit kept what was there before. */
  previous: boolean;
}

export interface FilesState {
  files: FileState[];
  /** Also the folders on the way to those that were asked for. */
  folders: { path: string; problems: FolderProblem[] }[];
  /** Temporary files of interrupted runs. */
  leftovers: string[];
}

export interface FilesQuery {
  files?: readonly { path: string }[];
  folders?: readonly FolderSpec[];
  /** Files whose text to return. They need not be in `files`. */
  readText?: readonly string[];
}

interface Reply {
  files: (Pick<FileState, 'kind' | 'sha256' | 'size' | 'exposed'> & { base64?: string })[];
  folders: { problems: FolderProblem[] }[];
  companions: { path: string; target: string; role: string }[];
  uploadFolder: boolean;
}

function textOf(base64: string | undefined): string | undefined {
  try {
    return base64 === undefined ? undefined : decodeText(Buffer.from(base64, 'base64'), 'The file');
  } catch {
    return undefined;
  }
}

/** Hashes the files and checks the folders on the host, in one call. It changes nothing. */
export async function inspectFiles(
  host: Host,
  { files = [], folders = [], readText = [] }: FilesQuery,
  { signal }: OperationOptions = {},
): Promise<FilesState> {
  const listed = new Set(files.map(({ path }) => windowsPathKey(path)));
  const wantsText = new Map(readText.map((path) => [windowsPathKey(path), { path }]));
  const textOnly = [...wantsText].filter(([key]) => !listed.has(key)).map(([, file]) => file);
  const layout = layOut([...files, ...textOnly], folders);
  const reply = await host.call<Reply>({
    scripts: [filesScript, aclScript, inspectScript],
    function: 'Get-FilesState',
    args: {
      Files: layout.files.map((file) => ({ ...file, readText: wantsText.has(windowsPathKey(file.path)) })),
      Folders: layout.folders,
      MaxTextBytes: maxTextBytes,
    },
    timeoutMs: 10 * 60_000,
    errors: errorCatalog,
    signal,
  });

  const isRecord = (role: string): boolean => role === 'old' || role === 'add';
  const targetsOf = (records: boolean): Set<string> =>
    new Set(
      reply.companions
        .filter(({ role }) => isRecord(role) === records)
        .map(({ target }) => windowsPathKey(target)),
    );
  const [staged, previous] = [targetsOf(false), targetsOf(true)];
  // The staged copy of a file that was not asked about may belong to an upgrade that is under way.
  const leftovers = reply.companions
    .filter(({ role, target }) => (role === 'new' ? listed.has(windowsPathKey(target)) : !isRecord(role)))
    .map(({ path }) => path);
  return {
    files: layout.files.map(({ path }, index) => {
      const { base64, ...found } = reply.files[index]!;
      const key = windowsPathKey(path);
      return { path, ...found, text: textOf(base64), staged: staged.has(key), previous: previous.has(key) };
    }),
    folders: layout.folders.map(({ path }, index) => ({ path, problems: reply.folders[index]!.problems })),
    leftovers: reply.uploadFolder ? [...leftovers, uploadFolder] : leftovers,
  };
}
