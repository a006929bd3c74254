export interface BenchContext {
  /** How often each figure is measured. */
  runs: number;
  /** 1 is the full size. Anything less only tries the benchmark itself. */
  scale: number;
  /** For this scenario alone, and removed after it. */
  folder: string;
  log(message: string): void;
}

/** One line of the table: winnode's median, and what it is held against. */
export interface Row {
  work: string;
  unit: 's' | 'MB' | 'execs' | 'bytes' | 'requests' | 'objects';
  winnode: number;
  /** With a peer the limit is on winnode divided by the peer, and without one on winnode's own figure. */
  peer?: { name: string; value: number };
  limit: number;
}

export interface Scenario {
  name: string;
  summary: string;
  run(context: BenchContext): Promise<Row[]>;
}

export function against(work: string, winnode: number, name: string, value: number, limit: number): Row {
  return { work, unit: 's', winnode, peer: { name, value }, limit };
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

/** The median of each figure, where one run gives several. */
export function medianOfEach<Name extends string>(
  { log }: BenchContext,
  samples: readonly Record<Name, number>[],
): Record<Name, number> {
  const entries = (Object.keys(samples[0]!) as Name[]).map((name) => {
    const values = samples.map((sample) => sample[name]);
    log(`${name}: ${values.map((value) => Number(value.toFixed(2))).join(', ')}`);
    return [name, median(values)];
  });
  return Object.fromEntries(entries) as Record<Name, number>;
}

/** The contenders take turns, so that a busy minute of the machine falls on all of them. */
export async function medians<Name extends string>(
  { runs, log }: BenchContext,
  contenders: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number>> {
  const samples = new Map((Object.keys(contenders) as Name[]).map((name) => [name, [] as number[]]));
  for (let run = 1; run <= runs; run++) {
    for (const [name, values] of samples) {
      const value = await contenders[name]();
      values.push(value);
      log(`run ${run}, ${name}: ${value.toFixed(2)}`);
    }
  }
  return Object.fromEntries([...samples].map(([name, values]) => [name, median(values)])) as Record<
    Name,
    number
  >;
}

function judged({ winnode, peer }: Row): number {
  return peer ? winnode / peer.value : winnode;
}

export function meetsTarget(row: Row): boolean {
  return judged(row) <= row.limit;
}

export interface MeasuredRow extends Row {
  /** The part of the machine's CPU that other programs took during the row's scenario. */
  disturbance: number | undefined;
}

export function formatRows(rows: readonly MeasuredRow[]): string {
  const lines = rows.map((row) => {
    const { work, unit, winnode, peer, limit, disturbance } = row;
    const figure = (value: number): string => `${Number(value.toFixed(unit === 's' ? 2 : 1))} ${unit}`;
    return [
      work,
      figure(winnode),
      peer ? `${peer.name}: ${figure(peer.value)}` : '',
      peer ? judged(row).toFixed(2) : '',
      `at most ${peer ? limit : figure(limit)}`,
      meetsTarget(row) ? 'yes' : '**no**',
      disturbance === undefined ? 'unknown' : `${Math.round(disturbance * 100)}%`,
    ];
  });
  const header = ['Work', 'winnode', 'Peer', 'Ratio', 'Target', 'Met', 'Other load'];
  return [header, header.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
