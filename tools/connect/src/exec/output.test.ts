import { expect, test } from '@jest/globals';
import { Capture, markedLines, withLineFeeds, type Sink } from './output.js';

function feedByteByByte(sink: Sink, text: string): void {
  for (const byte of Buffer.from(text)) sink.add(Buffer.from([byte]));
  sink.end();
}

test('CRLF becomes LF wherever the chunks end, and a lone CR stays', () => {
  const capture = new Capture();
  feedByteByByte(withLineFeeds(capture), 'ü\r\n\r\na\rb\r');
  expect(capture.text).toBe('ü\n\na\rb\r');
});

test('every line is written whole, after its host', () => {
  const writes: string[] = [];
  feedByteByByte(
    markedLines('vm', (chunk) => writes.push(chunk.toString())),
    'ü\r\n\r\n1%\r2%\nend',
  );
  expect(writes.filter(Boolean)).toEqual(['vm: ü\n', 'vm: \n', 'vm: 1%\n', 'vm: 2%\n', 'vm: end\n']);
});

test('a line with no end is not held for ever', () => {
  let bytes = 0;
  markedLines('vm', (chunk) => (bytes += chunk.length)).add(Buffer.alloc(2 ** 21, 'x'));
  expect(bytes).toBeGreaterThan(2 ** 21);
});
