// Win32-OpenSSH's sftp-server. Like the real one, it answers one request after another.
import * as fs from 'node:fs';
import { join, win32 } from 'node:path';
import type { ServerChannel } from 'ssh2';
import { WindowsError } from '../windows/errors.js';
import type { GuestFile, OpenMode } from './guest.js';
import type { Login } from './sessions.js';
import {
  attributeFields,
  encode,
  Framer,
  MAX_MESSAGE,
  openFlag,
  Reader,
  reply,
  request,
  status,
  statusReply,
} from './sftp-wire.js';
import type { Attributes, Reply } from './sftp-wire.js';
import { replenishWindow } from './window.js';

const MAX_DATA = MAX_MESSAGE - 1024;
const OK = statusReply(status.ok);

interface OpenFile {
  readonly path: string;
  readonly file: GuestFile;
  readonly fd: number;
  readonly flags: number;
  size: number;
  written: number;
}

export class SftpServer {
  readonly #files = new Map<string, OpenFile>();
  readonly #folders = new Map<string, { localPath: string; names: string[] }>();
  #handles = 0;

  constructor(
    private readonly channel: ServerChannel,
    private readonly login: Login,
  ) {}

  async serve(): Promise<void> {
    const { channel, login } = this;
    const abandon = (): void => [...this.#files.keys()].forEach((handle) => this.#release(handle));
    login.socket.setMaxListeners(0).once('close', abandon);
    channel.on('error', () => undefined);
    if (login.faults.has('noisy-profile')) channel.write('Welcome back!\r\n');
    const framer = new Framer();
    try {
      for await (const chunk of channel.iterator({ destroyOnReturn: false })) {
        const replies: Buffer[] = [];
        for (const message of framer.feed(chunk as Buffer)) {
          if (login.socket.destroyed) return;
          replies.push(await this.#answer(new Reader(message)));
        }
        if (login.socket.destroyed) return;
        replenishWindow(channel);
        if (replies.length > 0) channel.write(Buffer.concat(replies));
      }
      if (!login.socket.destroyed) channel.exit(0);
    } catch (error) {
      // A malformed or oversized message ends the real server too.
      const { name, code } = error as NodeJS.ErrnoException;
      if (name !== 'RangeError' && code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
    } finally {
      abandon();
      login.socket.off('close', abandon);
      if (!login.socket.destroyed) channel.end();
    }
  }

  async #answer(message: Reader): Promise<Buffer> {
    if (message.type === request.init)
      return encode(reply.version, [3, ...this.#extensions.flatMap((name) => [name, '1'])]);
    const id = message.uint32();
    const [type, ...fields] = await this.#perform(message).catch((error: unknown) =>
      statusReply(statusOf(error)),
    );
    return encode(type, [id, ...fields]);
  }

  get #extensions(): string[] {
    const limits = this.login.faults.has('old-openssh') ? [] : ['limits@openssh.com'];
    return ['posix-rename@openssh.com', 'fsync@openssh.com', ...limits];
  }

  async #perform(message: Reader): Promise<Reply> {
    const { files, home } = this.login.guest;
    const path = (): string =>
      win32.resolve(
        home,
        message
          .text()
          .replace(/^\/(?=[A-Za-z]:)/, '')
          .replace(/^[A-Za-z]:$/, '$&/'),
      );
    const file = (): OpenFile => this.#file(message.text());
    switch (message.type) {
      case request.open:
        return this.#open(path(), message.uint32());
      case request.close:
        return this.#close(message.text());
      case request.write:
        return this.#write(file(), message.uint64(), message.bytes());
      case request.read:
        return read(file(), message.uint64(), message.uint32());
      case request.stat:
        return [reply.attrs, ...attributeFields(fs.statSync(files.localPath(path())))];
      case request.lstat:
        return [reply.attrs, ...attributeFields(fs.lstatSync(files.localPath(path())))];
      case request.fstat:
        return [reply.attrs, ...attributeFields(fs.fstatSync(file().fd))];
      case request.setstat:
        return setAttributes(files.localPath(path()), message.attributes());
      case request.fsetstat:
        return setAttributes(file().file.localPath, message.attributes());
      case request.opendir:
        return this.#openFolder(path());
      case request.readdir:
        return this.#readFolder(message.text());
      case request.realpath: {
        const name = `/${path().replaceAll('\\', '/')}`;
        return [reply.name, 1, name, name, 0];
      }
      case request.remove:
        return unlinking(() => files.deleteFile(path()));
      case request.mkdir:
        files.createFolder(path());
        return OK;
      case request.rmdir:
        return unlinking(() => files.deleteFolder(path()));
      case request.rename:
        return unlinking(() => files.move(path(), path(), 'link-and-delete'));
      case request.extended:
        return this.#extended(message.text(), path);
      default:
        return statusReply(status.unsupported);
    }
  }

  #extended(name: string, path: () => string): Reply {
    const { guest, faults } = this.login;
    if (!this.#extensions.includes(name)) return statusReply(status.unsupported);
    if (name === 'limits@openssh.com')
      return [reply.extended, ...[MAX_MESSAGE, MAX_DATA, MAX_DATA, 0].map(BigInt)];
    if (name === 'posix-rename@openssh.com') {
      const [from, to] = [path(), path()];
      if (faults.has('old-openssh') && fs.existsSync(guest.files.localPath(to))) guest.files.deleteFile(to);
      guest.files.move(from, to, 'replace');
    }
    return OK;
  }

  #file(handle: string): OpenFile {
    const file = this.#files.get(handle);
    if (!file) throw new WindowsError(6);
    return file;
  }

  async #open(path: string, flags: number): Promise<Reply> {
    const write = (flags & openFlag.write) !== 0;
    if (write) await this.login.intercept({ kind: 'upload', phase: 'before', detail: path });
    if (this.login.socket.destroyed) return statusReply(status.failure);
    const file = this.login.guest.files.open(path, openMode(flags), {
      read: (flags & openFlag.read) !== 0,
      write,
    });
    const fd = fs.openSync(file.localPath, write ? 'r+' : 'r');
    const handle = String(++this.#handles);
    this.#files.set(handle, { path, file, fd, flags, size: fs.fstatSync(fd).size, written: 0 });
    return [reply.handle, handle];
  }

  #write(open: OpenFile, offset: number, data: Buffer): Reply {
    const { faults, socket } = this.login;
    if (!(open.flags & openFlag.write)) throw new WindowsError(5);
    // Its write buffer holds 100 KiB, and a short write is reported as a plain failure.
    if (faults.has('old-openssh') && data.length > 102_400) throw new WindowsError(29);
    const position = open.flags & openFlag.append ? open.size : offset;
    open.file.claim(position + data.length - open.size);
    const corruptible = open.written === 0 && data.length > 0 && !/\.(ps1|json)\b/i.test(open.path);
    if (corruptible && (faults.has('corrupt-every-upload') || faults.strikes('corrupt-upload')))
      data.writeUInt8(data.readUInt8(data.length >> 1) ^ 1, data.length >> 1);
    fs.writeSync(open.fd, data, 0, data.length, position);
    open.size = Math.max(open.size, position + data.length);
    open.written += data.length;
    if ((this.login.uploaded += data.length) > 256 * 1024 && faults.strikes('reset-mid-upload'))
      socket.reset();
    return OK;
  }

  async #close(handle: string): Promise<Reply> {
    if (this.#folders.delete(handle)) return OK;
    const { path, flags } = this.#file(handle);
    this.#release(handle);
    if (flags & openFlag.write) await this.login.intercept({ kind: 'upload', phase: 'after', detail: path });
    return OK;
  }

  #release(handle: string): void {
    const { fd, file, path, flags, written } = this.#file(handle);
    this.#files.delete(handle);
    fs.closeSync(fd);
    file.close();
    if (flags & openFlag.write) this.login.journal.record('write', { path, bytes: written });
  }

  #openFolder(path: string): Reply {
    const { files } = this.login.guest;
    const handle = String(++this.#handles);
    this.#folders.set(handle, { localPath: files.localPath(path), names: files.list(path) });
    return [reply.handle, handle];
  }

  #readFolder(handle: string): Reply {
    const folder = this.#folders.get(handle);
    if (!folder) throw new WindowsError(6);
    if (folder.names.length === 0) return statusReply(status.eof);
    const entries = folder.names.splice(0, 100).flatMap((name) => {
      const stats = fs.lstatSync(join(folder.localPath, name), { throwIfNoEntry: false });
      if (!stats) return [];
      const listing = `${stats.isDirectory() ? 'drwx' : '-rw-'}******    1 -        -  ${stats.size} ${stats.mtime.toUTCString().slice(5, 16)} ${name}`;
      return [[name, listing, ...attributeFields(stats)]];
    });
    return [reply.name, entries.length, ...entries.flat()];
  }
}

/** Deletions go through the C runtime, which reports a sharing violation as denied access. */
function unlinking(action: () => void): Reply {
  try {
    action();
    return OK;
  } catch (error) {
    throw error instanceof WindowsError && error.code === 32 ? new WindowsError(5) : error;
  }
}

function openMode(flags: number): OpenMode {
  if (!(flags & openFlag.create)) return flags & openFlag.truncate ? 'Truncate' : 'Open';
  if (flags & openFlag.exclusive) return 'CreateNew';
  return flags & openFlag.truncate ? 'Create' : 'OpenOrCreate';
}

function read({ fd }: OpenFile, offset: number, length: number): Reply {
  const data = Buffer.allocUnsafe(Math.min(length, MAX_DATA));
  const count = fs.readSync(fd, data, 0, data.length, offset);
  return count === 0 ? statusReply(status.eof) : [reply.data, data.subarray(0, count)];
}

/** A mode only sets or clears the read-only attribute, and there is no chown. */
function setAttributes(localPath: string, { size, owner, mode, times }: Attributes): Reply {
  if (size !== undefined) fs.truncateSync(localPath, size);
  if (mode !== undefined && fs.statSync(localPath).isFile())
    fs.chmodSync(localPath, mode & 0o200 ? 0o644 : 0o444);
  if (times) fs.utimesSync(localPath, ...times);
  return owner === undefined ? OK : statusReply(status.unsupported);
}

/** A file that is held against an open, and a full disk, are a bare failure. */
function statusOf(error: unknown): number {
  const { code } = error as { code?: number | string };
  if (code === undefined) throw error;
  if ([2, 3, 123, 206, 'ENOENT', 'ENOTDIR'].includes(code)) return status.noSuchFile;
  return code === 5 ? status.permissionDenied : status.failure;
}
