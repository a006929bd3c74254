import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import type logUpdate from 'log-update';
import { raceAbort } from '../waiting.js';
import { writeStream } from './streams.js';

const redrawEveryMs = 120;

/** Keeps some live lines at the foot of stderr, and everything else above them. */
export class Terminal {
  readonly interactive = process.stdin.isTTY === true && process.stderr.isTTY === true;
  private liveLines: typeof logUpdate | undefined;
  /** Drawing now would overwrite a prompt or a line that has not ended. */
  private midLine = false;
  private timer: NodeJS.Timeout | undefined;
  private lastQuestion: Promise<unknown> = Promise.resolve();

  get live(): boolean {
    return this.liveLines !== undefined;
  }

  async startDrawing(lines: () => string[]): Promise<void> {
    if (!process.stderr.isTTY || process.env.TERM === 'dumb') return;
    const { createLogUpdate } = await import('log-update');
    // To hide the cursor it would add signal handlers, and a prompt needs the cursor.
    this.liveLines = createLogUpdate(process.stderr, { showCursor: true });
    this.timer = setInterval(() => this.draw(lines()), redrawEveryMs).unref();
  }

  stopDrawing(): void {
    clearInterval(this.timer);
    this.liveLines?.clear();
  }

  write(stream: 'stdout' | 'stderr', chunk: string | Uint8Array): void {
    if (chunk.length === 0) return;
    if (process[stream].isTTY) {
      this.liveLines?.clear();
      this.midLine = chunk.at(-1) !== '\n' && chunk.at(-1) !== 0x0a;
    }
    writeStream(stream, chunk);
  }

  /** Hosts that ask at the same time take turns. */
  ask(
    question: string,
    options: { hidden: boolean; signal: AbortSignal; onInterrupt: () => void },
  ): Promise<string> {
    const answer = this.lastQuestion.then(async () => {
      const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
      // Raw mode hides a secret; otherwise the terminal echoes and edits the line itself.
      const reader = createInterface({ input: process.stdin, output: nowhere, terminal: options.hidden });
      reader.on('SIGINT', options.onInterrupt);
      this.write('stderr', question);
      try {
        const line = new Promise<string>((resolve) =>
          reader.once('line', resolve).once('close', () => resolve('')),
        );
        return await raceAbort(line, options.signal);
      } finally {
        reader.close();
        if (options.hidden) this.write('stderr', '\n');
        this.midLine = false;
      }
    });
    this.lastQuestion = answer.catch(() => undefined);
    return answer;
  }

  private draw(lines: string[]): void {
    if (this.midLine) return;
    if (lines.length === 0) return this.liveLines?.clear();
    // log-update would drop the first hosts without a word, and wrap each long line.
    const room = Math.max((process.stderr.rows || 24) - 2, 1);
    const shown =
      lines.length > room ? [...lines.slice(0, room - 1), `and ${lines.length - room + 1} more`] : lines;
    this.liveLines?.(shown.map((line) => line.slice(0, (process.stderr.columns || 80) - 1)).join('\n'));
  }
}
