import { pathToFileURL } from 'node:url';
import { packages } from '../workspace.js';

/** A workspace package's built entry. */
export function load(specifier) {
  const entry = packages.flatMap(({ entries }) => entries).find((each) => each.specifier === specifier);
  return import(pathToFileURL(entry.built).href);
}

export const code = (text) => `\`${text}\``;

/** Terminal text as Markdown that shows the same characters. */
export function prose(text) {
  const escape = (plain) =>
    plain.replace(/[\\`*_<[]/g, '\\$&').replace(/(?<=^|[ (])--[a-z][-a-z]*[a-z]/g, code);
  // The odd parts are what the text itself has put in backticks.
  return text
    .split(/(`[^`]+`)/)
    .map((part, index) => (index % 2 === 1 ? part : escape(part)))
    .join('');
}

export const sentence = (text) => prose(text.replace(/\.?$/, '.'));

export function table(headings, rows) {
  const line = (cells) =>
    `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;
  return [headings, headings.map(() => '---'), ...rows].map(line).join('\n');
}

/** Padding each row to the longest would make one reworded line change them all. */
export const unpaddedTable = (headings, rows) => `<!-- prettier-ignore -->\n${table(headings, rows)}`;
