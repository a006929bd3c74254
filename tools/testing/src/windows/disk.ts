import { sha256 } from '@winnode/core';

export interface DiskFile {
  text: string;
  sha256: string;
}

/** Everything that is put on a simulated host is text. winnode spells each path one way, so case is kept. */
export class Disk {
  readonly files = new Map<string, DiskFile>();
  readonly folders = new Set<string>();

  read(path: string): string | null {
    return this.files.get(path)?.text ?? null;
  }

  write(path: string, text: string): void {
    this.files.set(path, { text, sha256: sha256(text) });
  }

  move(from: string, to: string): void {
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

  remove(path: string): void {
    for (const each of [path, ...(this.folders.has(path) ? this.below(path) : [])]) {
      this.files.delete(each);
      this.folders.delete(each);
    }
  }
}
