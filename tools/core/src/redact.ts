import { certainShapes, formsOf, likelyShapes, secretMask } from './secrets.js';

// A shorter value would mask ordinary words all over a log, and so give itself away.
const shortestSharedSecret = 5;

function maskShapes(text: string, shapes: typeof certainShapes): string {
  return shapes.reduce((result, [shape, replacement]) => result.replace(shape, replacement), text);
}

/** Masks the given secrets, and anything shaped like a token, key or password. */
export function redact(text: string, secrets: readonly string[] = []): string {
  const forms = [...new Set(secrets.flatMap(formsOf))].filter(Boolean).sort((a, b) => b.length - a.length);
  return maskShapes(
    forms.reduce((result, form) => result.replaceAll(form, secretMask), text),
    certainShapes,
  );
}

/** For text that is handed to strangers, where masking too much is the lesser harm. */
export function redactForSharing(text: string, secrets: readonly string[] = []): string {
  const known = secrets.filter(({ length }) => length >= shortestSharedSecret);
  // UTF-16 that was read as UTF-8 has a zero between its letters, which would hide every secret from a search.
  return maskShapes(redact(text.replaceAll('\0', ''), known), likelyShapes);
}

/** Keeps text from a host or server from steering the terminal, or reordering what it shows. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, '?');
}

/** For a name or a table's cell, which must not pass for a further line or column either. */
export function printableLine(text: string): string {
  return printable(text).replace(/[\n\t]/g, '?');
}
