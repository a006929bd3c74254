import { sha256 } from '../hash.js';
import { retry } from '../retry.js';
import { raceAbort, withDeadline } from '../waiting.js';
import { workFolder, type Connection, type HostFiles } from './host.js';

/** Named by its hash, which the launcher checks. */
export interface WorkFile {
  readonly name: string;
  readonly content: Buffer;
}

export function workFile(text: string, extension: 'ps1' | 'json'): WorkFile {
  const content = Buffer.from(text);
  return { name: `${sha256(content)}.${extension}`, content };
}

const requestName = /^[0-9a-f]{64}\.json$/;
const discardForMs = 3000;

/** Keeps scripts and requests in the login user's profile, and sends each script once. */
export class WorkFolder {
  private sizes: Promise<Map<string, number>> | undefined;
  private readonly uploads = new Map<string, Promise<void>>();
  private readonly requestsInUse = new Set<string>();
  private readonly unwanted: string[] = [];
  private readonly discards = new Set<Promise<void>>();
  private readonly files: HostFiles;

  constructor(private readonly link: Pick<Connection, 'files' | 'connected'>) {
    this.files = link.files;
  }

  /** A rewrite empties the file for a moment under other runs, so a doubted script is compared first. */
  async provideScript(script: WorkFile, { doubted }: { doubted: boolean }): Promise<void> {
    const sizes = await this.list();
    if (doubted ? await this.holds(script) : sizes.get(script.name) === script.content.length) return;
    let upload = this.uploads.get(script.name);
    if (!upload) {
      upload = this.write(script)
        .then(() => void sizes.set(script.name, script.content.length))
        .finally(() => this.uploads.delete(script.name));
      this.uploads.set(script.name, upload);
    }
    await upload;
  }

  async provideRequest(request: WorkFile): Promise<void> {
    this.requestsInUse.add(request.name);
    await this.list();
    await this.write(request);
  }

  /** The host deletes a request as it reads it, unless antivirus holds the file or the command never ran. */
  releaseRequest({ name }: WorkFile): void {
    if (this.requestsInUse.delete(name)) this.unwanted.push(name);
    this.discardUnwanted();
  }

  /** Gives requests that are still being removed their time. It never fails. */
  async settle(): Promise<void> {
    this.discardUnwanted();
    const deadline = { timeoutMs: discardForMs, what: 'Removing requests' };
    await withDeadline(deadline, (signal) => raceAbort(Promise.all(this.discards), signal)).catch(
      () => undefined,
    );
  }

  /** For a run that is about to make calls, while it waits for something else. */
  listAhead(): void {
    this.list().catch(() => this.forget());
  }

  /** After a failure, what was known of the folder may be wrong. */
  forget(): void {
    this.sizes = undefined;
  }

  private list(): Promise<Map<string, number>> {
    return (this.sizes ??= this.readSizes());
  }

  private async readSizes(): Promise<Map<string, number>> {
    const entries = await this.files.list(workFolder);
    if (!entries) await this.files.makeFolder(workFolder);
    const sizes = new Map(entries?.map(({ name, size }) => [name, size]));
    // A dead run's request may hold a secret. It goes after our next exec, by when a live run has read its own.
    for (const name of sizes.keys())
      if (requestName.test(name) && !this.requestsInUse.has(name)) this.unwanted.push(name);
    return sizes;
  }

  private holds({ name, content }: WorkFile): Promise<boolean> {
    return this.files.read(`${workFolder}\\${name}`, { maxBytes: content.length }).then(
      (found) => found?.equals(content) ?? false,
      () => false,
    );
  }

  private discardUnwanted(): void {
    for (const name of this.unwanted.splice(0)) {
      const discard = this.discard(name).finally(() => this.discards.delete(discard));
      this.discards.add(discard);
    }
  }

  private async discard(name: string): Promise<void> {
    const remove = async (): Promise<void> => {
      if (this.link.connected) await this.files.remove(`${workFolder}\\${name}`);
    };
    const policy = {
      minTimeout: 100,
      factor: 1,
      maxRetryTime: discardForMs,
      shouldRetry: (): boolean => true,
    };
    await retry(remove, policy).catch(() => undefined);
  }

  /** Another run may be writing the same script, or antivirus may be reading it. */
  private write({ name, content }: WorkFile): Promise<void> {
    return retry(
      async (attempt) => {
        if (attempt > 1) await this.files.makeFolder(workFolder);
        await this.files.write(`${workFolder}\\${name}`, content);
      },
      {
        retries: 3,
        minTimeout: 200,
        maxTimeout: 600,
        shouldRetry: ({ code }) => code === 'REMOTE_FILE_FAILED',
      },
    );
  }
}
