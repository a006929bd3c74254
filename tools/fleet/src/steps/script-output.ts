import { StringDecoder } from 'node:string_decoder';
import { printable, redact } from '@winnode/core';

/** A piece of the script's log, in base64, and where in the log it starts. */
export interface LogPiece {
  offset: number;
  bytes: string;
}

const keyBegins = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?!.*-----END )/;
const keyEnds = /-----END [A-Z ]{0,20}PRIVATE KEY-----/;
const longestLine = 1024 * 1024;

/** Makes whole lines of a log's pieces, since half a secret has no shape to be masked by. */
export class ScriptOutput {
  /** How much of the log has come. */
  offset = 0;
  private readonly decoder = new StringDecoder('utf8');
  private unfinished = '';
  private isInKey = false;

  constructor(private readonly onLine: (line: string) => void) {}

  push({ offset, bytes }: LogPiece): void {
    // The script has been started again.
    if (offset < this.offset) this.end();
    const piece = Buffer.from(bytes, 'base64');
    this.offset = offset + piece.length;
    // A progress bar ends its lines with a lone CR. One at the very end may be half of a CRLF.
    const lines = (this.unfinished + this.decoder.write(piece)).split(/\r*\n|\r(?=[^\r\n])/);
    this.unfinished = lines.pop() ?? '';
    for (const line of lines) this.emit(line);
    if (this.unfinished.length > longestLine) this.flush();
  }

  end(): void {
    this.unfinished += this.decoder.end();
    this.flush();
    this.isInKey = false;
  }

  private flush(): void {
    if (this.unfinished) this.emit(this.unfinished.trimEnd());
    this.unfinished = '';
  }

  private emit(line: string): void {
    const wasInKey = this.isInKey;
    this.isInKey = keyBegins.test(line) || (wasInKey && !keyEnds.test(line));
    if (!wasInKey) this.onLine(printable(redact(line.replace(/^\uFEFF/, ''))));
  }
}
