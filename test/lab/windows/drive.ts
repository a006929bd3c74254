// C: as NTFS behaves: names that ignore case, sharing modes, running exes, ACLs and finite space.
import * as fs from 'node:fs';
import { dirname, join, relative, win32 } from 'node:path';
import type { Faults } from '../faults.js';
import type { GuestFile, OpenMode } from '../ssh/guest.js';
import { right, type Acls } from './acls.js';
import { pathError, WindowsError } from './errors.js';

export const HOME = 'C:\\Users\\Administrator';
/** The values of .NET's FileShare. */
export const share = { none: 0, read: 1, write: 2, delete: 4 };
const SCAN_MS = 1500;
const ROOMY = 80 * 2 ** 30;

export interface OpenOptions {
  readonly read: boolean;
  readonly write: boolean;
  readonly share: number;
  /** A running program's exe, which can be renamed but neither written nor deleted. */
  readonly image?: boolean;
  readonly deleteOnClose?: boolean;
}

interface Handle extends OpenOptions {
  localPath: string;
}

const stat = (localPath: string): fs.Stats | undefined =>
  fs.existsSync(dirname(localPath) + '/') ? fs.lstatSync(localPath, { throwIfNoEntry: false }) : undefined;
const isFolder = (localPath: string): boolean => fs.existsSync(`${localPath}/`);

export class Drive {
  /** Counted only once it has been limited. */
  #free: number | undefined;
  readonly #handles = new Set<Handle>();
  readonly #scannedUntil = new Map<string, number>();

  constructor(
    readonly root: string,
    private readonly acls: Acls,
    private readonly faults: Faults,
  ) {}

  get freeSpace(): number {
    return this.#free ?? ROOMY;
  }

  get metered(): boolean {
    return this.#free !== undefined;
  }

  limitFreeSpace(bytes: number | undefined): void {
    this.#free = bytes;
  }

  claim(bytes: number): void {
    if (this.#free === undefined || bytes <= 0) return;
    if (bytes > this.#free) throw new WindowsError(112);
    this.#free -= bytes;
  }

  localPath(path: string): string {
    const [drive = '', ...names] = absolute(path).split('\\');
    const root = drive.toUpperCase() === 'C:' ? this.root : `${this.root}-${drive.charAt(0)}`;
    return names.reduce((folder, name) => {
      if (fs.existsSync(join(folder, name)) || !isFolder(folder)) return join(folder, name);
      const wanted = name.toLowerCase();
      return join(folder, fs.readdirSync(folder).find((entry) => entry.toLowerCase() === wanted) ?? name);
    }, root);
  }

  windowsPath(localPath: string): string {
    return `C:\\${relative(this.root, localPath).replaceAll('/', '\\')}`;
  }

  /** The path with every junction on the way to it resolved, which is where its ACL comes from. */
  physicalPath(path: string): string {
    return this.windowsPath(this.#locate(path));
  }

  exists(path: string): boolean {
    return stat(this.localPath(path)) !== undefined;
  }

  isFolder(path: string): boolean {
    return isFolder(this.localPath(path));
  }

  /** The names in a folder, for a caller who may read it. */
  list(path: string): string[] {
    const local = this.localPath(path);
    if (!isFolder(local)) throw pathError(3, absolute(path));
    this.acls.demand(this.windowsPath(fs.realpathSync.native(local)), right.read);
    return fs.readdirSync(local);
  }

  /** Every entry below a folder, parents first. Junctions are not followed. */
  walk(path: string): string[] {
    const local = this.localPath(path);
    if (!stat(local)?.isDirectory()) return [];
    return fs
      .readdirSync(local)
      .sort()
      .map((name) => win32.join(path, name))
      .flatMap((child) => [child, ...this.walk(child)]);
  }

  open(path: string, mode: OpenMode, options: OpenOptions): GuestFile {
    const handle = { ...options, localPath: this.#locate(path) };
    const found = stat(handle.localPath);
    if (found) this.#admit(handle, found, mode);
    else if (mode === 'Open' || mode === 'Truncate') throw pathError(2, absolute(path));
    else this.#create(handle.localPath, right.write, () => fs.writeFileSync(handle.localPath, ''));
    if (found && (mode === 'Create' || mode === 'Truncate')) {
      fs.truncateSync(handle.localPath);
      this.#freed(found);
    }
    this.#handles.add(handle);
    return {
      localPath: handle.localPath,
      claim: (bytes) => this.claim(bytes),
      close: () => this.#close(handle),
    };
  }

  /** Holds an exe as the loader does. */
  mapImage(path: string): GuestFile {
    return this.open(path, 'Open', {
      read: true,
      write: false,
      share: share.read | share.delete,
      image: true,
    });
  }

  closeAll(): void {
    for (const handle of this.#handles) this.#close(handle);
    this.#scannedUntil.clear();
  }

  createFolder(path: string): void {
    const local = this.#locate(path);
    if (stat(local)) throw pathError(183, absolute(path));
    if (absolute(path).length > 247) throw pathError(206, absolute(path));
    this.#create(local, right.addFolder, () => fs.mkdirSync(local));
  }

  createFolders(path: string): void {
    if (this.isFolder(path)) return;
    const parent = win32.dirname(absolute(path));
    if (parent === absolute(path)) throw pathError(3, parent);
    this.createFolders(parent);
    this.createFolder(path);
  }

  createJunction(path: string, target: string): void {
    const local = this.#locate(path);
    if (stat(local)) throw pathError(183, absolute(path));
    this.#create(local, right.addFolder, () => fs.symlinkSync(this.localPath(target), local));
  }

  deleteFile(path: string): void {
    const [local, found] = this.#existing(path);
    if (isFolder(local) || !(found.mode & 0o200) || this.#holders(local).some((handle) => handle.image))
      throw pathError(5, absolute(path));
    this.#demandUnheld(local);
    this.acls.deleted(this.windowsPath(local));
    fs.unlinkSync(local);
    this.#freed(found);
  }

  deleteFolder(path: string, recursive = false): void {
    const [local, found] = this.#existing(path, 3);
    if (found.isFile()) throw pathError(267, absolute(path));
    for (const name of found.isDirectory() ? fs.readdirSync(local) : []) {
      if (!recursive) throw pathError(145, absolute(path));
      if (isFolder(join(local, name))) this.deleteFolder(win32.join(path, name), true);
      else this.deleteFile(win32.join(path, name));
    }
    this.#demandUnheld(local);
    this.acls.deleted(this.windowsPath(local));
    if (found.isDirectory()) fs.rmdirSync(local);
    else fs.unlinkSync(local);
  }

  move(from: string, to: string, how: 'plain' | 'link-and-delete' | 'replace' = 'plain'): void {
    const [source] = this.#existing(from);
    const occupant = this.#locate(to);
    const target = join(dirname(occupant), win32.basename(absolute(to)));
    const occupied = stat(occupant) !== undefined && (occupant !== source || how === 'link-and-delete');
    if (occupied && how !== 'replace') throw pathError(183, absolute(to));
    this.#demandUnheld(source);
    const heldInside = [...this.#handles].some((handle) => handle.localPath.startsWith(`${source}/`));
    const undeletable = how === 'link-and-delete' && this.#holders(source).some((handle) => handle.image);
    if (heldInside || undeletable) throw pathError(5, absolute(from));
    this.acls.demand(this.windowsPath(dirname(target)), isFolder(source) ? right.addFolder : right.write);
    if (occupied && this.#holders(occupant).length > 0) throw pathError(5, absolute(to));
    if (occupied) this.deleteFile(to);
    this.acls.moving(this.windowsPath(source), this.windowsPath(target));
    fs.renameSync(source, target);
    for (const handle of this.#holders(source)) handle.localPath = target;
  }

  /** ReplaceFile. The new file takes over the old one's ACL. */
  replace(from: string, to: string, backup: string | undefined): void {
    const [[source], [target, found]] = [this.#existing(from), this.#existing(to)];
    if (this.#holders(source).length > 0) throw pathError(32, absolute(from));
    if (!found.isFile() || !(found.mode & 0o200)) throw pathError(5, absolute(to));
    this.#demandUnheld(source);
    this.#demandUnheld(target);
    if (!backup && this.#holders(target).some((handle) => handle.image)) throw pathError(1175, absolute(to));
    const { dacl } = this.acls.read(this.windowsPath(target));
    if (backup) this.move(to, backup, 'replace');
    else this.deleteFile(to);
    this.move(from, to);
    this.acls.write(this.physicalPath(to), { dacl });
  }

  #locate(path: string): string {
    const full = absolute(path);
    if (full.length > 259) throw pathError(206, full);
    if (full.split('\\').slice(1).some(isIllegalName)) throw pathError(123, full);
    const local = this.localPath(full);
    if (local === this.root) return local;
    if (!local.startsWith(`${this.root}/`) || !isFolder(dirname(local))) throw pathError(3, full);
    return join(fs.realpathSync.native(dirname(local)), local.slice(local.lastIndexOf('/')));
  }

  #existing(path: string, code = 2): [string, fs.Stats] {
    const local = this.#locate(path);
    const found = stat(local);
    if (!found) throw pathError(code, absolute(path));
    return [local, found];
  }

  #create(local: string, needed: number, make: () => void): void {
    this.acls.demand(this.windowsPath(dirname(local)), needed);
    make();
    this.acls.created(this.windowsPath(local));
  }

  #admit(handle: Handle, found: fs.Stats, mode: OpenMode): void {
    const path = this.windowsPath(handle.localPath);
    if (mode === 'CreateNew') throw pathError(80, path);
    if (isFolder(handle.localPath) || (handle.write && !(found.mode & 0o200))) throw pathError(5, path);
    if (handle.read) this.acls.demand(path, right.read);
    if (handle.write) this.acls.demand(path, right.write);
    if (this.#holders(handle.localPath).some((other) => excludes(other, handle) || excludes(handle, other)))
      throw pathError(32, path);
  }

  #close(handle: Handle): void {
    if (!this.#handles.delete(handle)) return;
    if (handle.deleteOnClose) fs.rmSync(handle.localPath, { force: true });
    else if (handle.write && this.faults.has('antivirus'))
      this.#scannedUntil.set(handle.localPath, Date.now() + SCAN_MS);
  }

  #holders(local: string): Handle[] {
    return [...this.#handles].filter((handle) => handle.localPath === local);
  }

  #demandUnheld(local: string): void {
    const path = this.windowsPath(local);
    this.acls.demand(path, right.delete);
    const scanning = (this.#scannedUntil.get(local) ?? 0) > Date.now();
    if (scanning || this.#holders(local).some((handle) => !(handle.share & share.delete)))
      throw pathError(32, path);
  }

  #freed({ size }: fs.Stats): void {
    if (this.#free !== undefined) this.#free += size;
  }
}

/** Windows drops a final dot or space from each name. */
export function absolute(path: string): string {
  return win32.resolve(HOME, path.replace(/^\\\\\?\\/, '')).replace(/[. ]+(?=\\|$)/g, '');
}

function isIllegalName(name: string): boolean {
  return /[<>:"|?*]|[^ -\uffff]|^(con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|$)/i.test(name);
}

function excludes(holder: Handle, other: Handle): boolean {
  return (other.read && !(holder.share & share.read)) || (other.write && !(holder.share & share.write));
}
