import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { raceAbort } from '../waiting.js';
import { writeStream } from './streams.js';

const redrawEveryMs = 120;

/** Keeps some live lines at the foot of stderr, and everything else above them. */
export class Terminal {
  readonly live = process.stderr.isTTY === true && process.env.TERM !== 'dumb';
  readonly interactive = process.stdin.isTTY === true && process.stderr.isTTY === true;
  private drawn = 0;
  /** Drawing now would overwrite a prompt or a line that has not ended. */
  private midLine = false;
  private timer: NodeJS.Timeout | undefined;
  private lastQuestion: Promise<unknown> = Promise.resolve();

  startDrawing(lines: () => string[]): void {
    if (this.live) this.timer = setInterval(() => this.draw(lines()), redrawEveryMs).unref();
  }

  stopDrawing(): void {
    clearInterval(this.timer);
    this.erase();
  }

  write(stream: 'stdout' | 'stderr', chunk: string | Uint8Array): void {
    if (chunk.length === 0) return;
    if (process[stream].isTTY) {
      this.erase();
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
    const room = Math.max((process.stderr.rows || 24) - 2, 1);
    const shown =
      lines.length > room ? [...lines.slice(0, room - 1), `and ${lines.length - room + 1} more`] : lines;
    const width = (process.stderr.columns || 80) - 1;
    const text = shown.map((line) => `${line.slice(0, width)}\n`).join('');
    writeStream('stderr', this.eraseSequence() + text);
    this.drawn = shown.length;
  }

  private erase(): void {
    if (this.drawn > 0) writeStream('stderr', this.eraseSequence());
    this.drawn = 0;
  }

  private eraseSequence(): string {
    return this.drawn > 0 ? `\r\x1b[${this.drawn}A\x1b[J` : '';
  }
}
