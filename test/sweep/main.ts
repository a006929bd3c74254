// npm run sweep: cuts a run at every remote operation, in every way, and prints the count.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import yargs from 'yargs';
import { root } from '../support/winnode.js';
import { buildProduct } from './product.js';
import type { ShardOrder, ShardReport } from './shard.js';
import type { CaseResult } from './sweep.js';

const args = await yargs(process.argv.slice(2))
  .scriptName('npm run sweep --')
  .options({
    shard: { type: 'string', describe: 'Run only shard I of N, as I/N' },
    shards: { type: 'number', default: 2, describe: 'How many shards run side by side, without --shard' },
    hosts: { type: 'number', default: 4, describe: 'Hosts in the lab of each shard' },
    case: { type: 'string', array: true, describe: 'Run only cases whose id holds this text' },
    limit: { type: 'number', describe: 'Run only this many cases, chosen by the seed' },
    seed: { type: 'number', default: 1, describe: 'Sets the order of the cases' },
    cluster: { choices: ['kubeadm', 'openshift'] as const, default: 'kubeadm' as const },
    command: { choices: ['bootstrap', 'upgrade', 'reset'] as const, default: 'bootstrap' as const },
  })
  .check(({ shard = '1/1', shards, hosts }) => {
    const [index = 0, of = 0] = /^\d+\/\d+$/.test(shard) ? shard.split('/').map(Number) : [];
    if (index < 1 || index > of) return '--shard takes I/N with I from 1 to N, such as 2/4.';
    return [shards, hosts].every((n) => Number.isInteger(n) && n > 0) || '--shards and --hosts start at 1.';
  })
  .strict()
  .version(false)
  .parse();

const startedAt = Date.now();
const folder = join(root, '.cache', 'sweep');
const results: CaseResult[] = [];
const operationLists = new Set<string>();
let operationCount = 0;
let planned = 0;

function show(result: CaseResult): void {
  const { id, problems, transcript, elapsedMs } = result;
  const position = `${results.push(result)}/${planned}`;
  console.log(
    `${position} ${problems.length > 0 ? 'FAILED' : 'ok'} ${id} (${Math.round(elapsedMs / 1000)}s)`,
  );
  if (problems.length === 0) return;
  // The first exec has too many functions for a file's name.
  const name = id.replace(/(?<=\+.{80}).*(?=#)/, '').replace(/[^\w.+-]/g, '_');
  const log = join(folder, `${args.cluster}-${args.command}-${name}.log`);
  writeFileSync(log, `${[...transcript, ...problems].join('\n')}\n`);
  for (const line of [...problems.slice(0, 8), `log: ${log}`]) console.log(`    ${line}`);
}

/** Resolves with whether the shard ran to its end. */
async function runShard(order: ShardOrder): Promise<boolean> {
  // Linux shares processors out by session, and a lab's workers have one each. In a shared one, shards would starve.
  const child = fork(join(import.meta.dirname, 'shard.ts'), [JSON.stringify(order)], { detached: true });
  child.on('message', (report: ShardReport) => {
    if ('result' in report) return show(report.result);
    if (operationLists.size === 0) console.log(`Operations: ${report.operations.join(' ')}`);
    operationLists.add(report.operations.join(' '));
    operationCount = report.operations.length;
    planned += report.planned;
  });
  const [code] = (await once(child, 'close')) as [number | null];
  return code === 0;
}

const [index, of] = args.shard?.split('/').map(Number) ?? [];
const shards = of ?? (args.case ? 1 : args.shards);
const indexes = index ? [index] : Array.from({ length: shards }, (_, position) => position + 1);
mkdirSync(folder, { recursive: true });
const productFolder = mkdtempSync(join(folder, 'build-'));
await buildProduct(productFolder);
const { cluster, command, hosts, seed, limit } = args;
const order = { cluster, command, hosts, seed, limit, shards, productFolder, only: args.case ?? [] };
const ended = await Promise.all(indexes.map((each) => runShard({ ...order, index: each })));
rmSync(productFolder, { recursive: true });

const failed = results.filter(({ problems }) => problems.length > 0);
const complaints = [
  ...failed.map(({ id }) => `Run it again with --case '${id}'`),
  ...(ended.includes(false) ? ['A shard stopped before its end.'] : []),
  ...(operationLists.size > 1 ? ['The shards saw different operations, so some cases may be missing.'] : []),
  ...(results.length === 0 ? ['No case ran.'] : []),
];
const seconds = Math.round((Date.now() - startedAt) / 1000);
for (const complaint of complaints) console.log(complaint);
console.log(
  `${operationCount} operations, ${results.length} cases: ${results.length - failed.length} passed, ${failed.length} failed, in ${seconds}s.`,
);
process.exitCode = complaints.length > 0 ? 1 : 0;
