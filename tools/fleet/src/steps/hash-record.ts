/** The hex strings in one field of a record on the host. A missing or damaged record lists nothing. */
export function readHashRecord(text: string | null, field: string): string[] {
  try {
    const record = JSON.parse(text ?? '{}') as Record<string, unknown>;
    const values: unknown[] = record.version === 1 && Array.isArray(record[field]) ? record[field] : [];
    return values.filter(
      (value): value is string => typeof value === 'string' && /^[0-9a-f]{40,64}$/i.test(value),
    );
  } catch {
    return [];
  }
}
