/** `*` and `?`, matched without a regular expression so that no pattern takes exponential time. */
export function matchesWildcard(pattern: string, text: string): boolean {
  let inPattern = 0;
  let lastStar = -1;
  let resumeAt = 0;
  for (let inText = 0; inText < text.length;) {
    if (pattern[inPattern] === '*') {
      lastStar = inPattern++;
      resumeAt = inText;
    } else if (pattern[inPattern] === '?' || pattern[inPattern] === text[inText]) {
      inPattern++;
      inText++;
    } else if (lastStar >= 0) {
      inPattern = lastStar + 1;
      inText = ++resumeAt;
    } else {
      return false;
    }
  }
  return /^\**$/.test(pattern.slice(inPattern));
}

/** OpenSSH's pattern list: one pattern must match, and none that starts with `!` may. */
export function matchesPatterns(patterns: readonly string[], text: string): boolean {
  const matching = patterns.filter((pattern) => matchesWildcard(pattern.replace(/^!/, ''), text));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}
