import { createHash } from 'node:crypto';

export interface DiskFile {
  text: string;
  sha256: string;
}

/** Everything that the model puts on a host is text. winnode spells each path one way, so case is kept. */
export class Disk {
  readonly files = new Map<string, DiskFile>();
  readonly folders = new Set<string>();

  read(path: string): string | null {
    return this.files.get(path)?.text ?? null;
  }

  write(path: string, text: string) {
    this.files.set(path, { text, sha256: createHash('sha256').update(text).digest('hex') });
  }

  move(from: string, to: string) {
    this.files.set(to, this.files.get(from)!);
    this.files.delete(from);
  }

  has(path: string): boolean {
    return this.files.has(path) || this.folders.has(path);
  }

  /** At any depth. */
  below(folder: string): string[] {
    return [...this.files.keys(), ...this.folders].filter((path) => path.startsWith(`${folder}\\`));
  }

  remove(path: string) {
    for (const each of [path, ...(this.folders.has(path) ? this.below(path) : [])]) {
      this.files.delete(each);
      this.folders.delete(each);
    }
  }
}
