// Replaces what differs between two runs of one build. A value of the wrong type or shape stays, and so shows.
const varyingNumbers = ['elapsedMs', 'bytes', 'size', 'currentSize'];

const varyingText: [RegExp, string][] = [
  [/(?<=127\.0\.0\.1:)\d+/g, '<port>'],
  [/\b[0-9a-f]{64}\b/g, '<sha256>'],
  [/\b[0-9A-F]{40}\b/g, '<thumbprint>'],
  [/\d{4}(?:-\d\d){5}(?=\.pem)/g, '<time>'],
  [/(?<=\()[\d.]+ (?:B|KiB|MiB)(?=\))/g, '<size>'],
  [/(?<=Gave up after )[\d.]+s/g, '<time>'],
  // Each lab has CAs of its own, which a diff shows.
  [/@@ -0,0 \+1,\d+ @@\n(?:\+-+BEGIN CERTIFICATE-+\n[^-]+-+END CERTIFICATE-+\n)+/g, '<new certificates>'],
];

export function normalise(value, labDir: string) {
  return JSON.parse(JSON.stringify(value), (key, field) => {
    if (typeof field === 'number' && varyingNumbers.includes(key)) return '<number>';
    if (typeof field !== 'string') return field;
    return varyingText.reduce(
      (text, [pattern, placeholder]) => text.replace(pattern, placeholder),
      field.replaceAll(labDir, '<lab>'),
    );
  });
}
