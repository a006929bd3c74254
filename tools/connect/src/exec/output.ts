// Where a script's bytes go. They may be in any code page, so they pass as Latin-1, one character a byte.

export interface Sink {
  add(chunk: Buffer): void;
  end(): void;
}

export const maxCapturedBytes = 16 * 1024 * 1024;
const maxLineBytes = 1024 * 1024;

/** Keeps the start of a stream. The script is left to finish, as cutting it short could do harm. */
export class Capture implements Sink {
  readonly #chunks: Buffer[] = [];
  #room = maxCapturedBytes;
  truncated = false;

  add(chunk: Buffer): void {
    this.truncated ||= chunk.length > this.#room;
    if (this.#room > 0) this.#chunks.push(chunk.subarray(0, this.#room));
    this.#room = Math.max(0, this.#room - chunk.length);
  }

  end(): void {}

  get text(): string {
    return Buffer.concat(this.#chunks).toString();
  }
}

/** Turns CRLF into LF, also where a chunk ends between the two. */
export function withLineFeeds(next: Sink): Sink {
  let held = '';
  return {
    add(chunk) {
      const text = held + chunk.toString('latin1');
      held = text.endsWith('\r') ? '\r' : '';
      next.add(Buffer.from(text.slice(0, text.length - held.length).replaceAll('\r\n', '\n'), 'latin1'));
    },
    end() {
      next.add(Buffer.from(held, 'latin1'));
      next.end();
    },
  };
}

/** Writes whole lines, so that hosts never share one. A lone CR ends a line too, as it would rub out the mark. */
export function markedLines(target: string, write: (chunk: Buffer) => void): Sink {
  const mark = Buffer.from(`${target}: `).toString('latin1');
  const send = (lines: string[]): void =>
    write(Buffer.from(lines.map((line) => `${mark}${line}\n`).join(''), 'latin1'));
  let held = '';
  return withLineFeeds({
    add(chunk) {
      const lines = (held + chunk.toString('latin1')).split(/[\r\n]/);
      held = (lines.at(-1)?.length ?? 0) > maxLineBytes ? '' : (lines.pop() ?? '');
      send(lines);
    },
    end: () => send(held ? [held] : []),
  });
}
