export interface LocalFile {
  name: string;
  path: string;
  size: number;
  modifiedMs: number;
}
