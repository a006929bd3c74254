// findstr.exe, as the far end of a pipe.
import type { ProcessContext } from '../windows/processes.js';
import { readInput } from './program-files.js';
import type { StandIns } from './types.js';

const literal = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
/** Its expressions have no groups, alternatives or counts. */
const expression = (text: string): string => text.replace(/[+?{}()|]/g, '\\$&');

async function run(process: ProcessContext): Promise<number> {
  const { args, stdout, stderr } = process;
  const phrases = args.filter((arg) => /^\/c:./i.test(arg)).map((arg) => arg.slice(3));
  const options = args.filter((arg) => /^\/[ilrv]$/i.test(arg)).map((arg) => arg.toLowerCase());
  const words = args.filter((arg) => !/^\/(c:.|[ilrv]$)/i.test(arg));
  if (words.length !== (phrases.length > 0 ? 0 : 1) || words[0]?.startsWith('/')) {
    stderr(Buffer.from("The lab's findstr reads only its input, and has only /c: /i /l /r and /v.\r\n"));
    return 2;
  }
  // Without /c:, spaces divide the text into alternatives.
  const wanted = words[0]?.split(' ').filter(Boolean) ?? phrases;
  const isLiteral = options.includes('/l') || (phrases.length > 0 && !options.includes('/r'));
  const pattern = new RegExp(
    wanted.map(isLiteral ? literal : expression).join('|'),
    options.includes('/i') ? 'i' : '',
  );
  const lines = (await readInput(process)).toString('latin1').match(/[^\n]+\n?|\n/g) ?? [];
  const found = lines.filter((line) => pattern.test(line.replace(/\r?\n$/, '')) !== options.includes('/v'));
  stdout(Buffer.from(found.join(''), 'latin1'));
  return found.length > 0 ? 0 : 1;
}

export const findstr: StandIns = { programs: { 'findstr.exe': run } };
