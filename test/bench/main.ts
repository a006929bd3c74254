// npm run bench -- [SCENARIO...] [--runs 3] [--scale 1]. It exits with 1 if a target is missed at full scale.
import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import yargs from 'yargs';
import { bootstrapScenarios } from './bootstrap.js';
import { helpScenario } from './help.js';
import { tenHostsScenario } from './hosts.js';
import { watchOtherLoad } from './load.js';
import { operatorScenario } from './operator/scenario.js';
import { formatRows, meetsTarget, type MeasuredRow, type Scenario } from './scenario.js';
import { statusScenario } from './status.js';
import { transferScenarios } from './transfer.js';
import { upgradeScenario } from './upgrade.js';

const scenarios: Scenario[] = [
  ...transferScenarios,
  ...bootstrapScenarios,
  tenHostsScenario,
  upgradeScenario,
  statusScenario,
  operatorScenario,
  helpScenario,
];

const {
  _: names,
  runs,
  scale,
} = yargs(process.argv.slice(2))
  .usage('npm run bench -- [SCENARIO...]')
  .option('runs', { type: 'number', default: 3, describe: 'Measurements behind each median' })
  .option('scale', { type: 'number', default: 1, describe: 'A fraction of the full size, for a trial' })
  .epilogue(
    `Scenarios (the default is all):\n${scenarios.map(({ name, summary }) => `  ${name.padEnd(16)}${summary}`).join('\n')}`,
  )
  .check(({ _: given, runs, scale }) => {
    const unknown = given.find((name) => !scenarios.some((scenario) => scenario.name === name));
    if (unknown !== undefined) return `There is no scenario "${unknown}".`;
    if (!Number.isInteger(runs) || runs < 1) return '--runs must be a whole number of 1 or more.';
    return (scale > 0 && scale <= 1) || '--scale must be above 0 and at most 1.';
  })
  .strictOptions()
  .version(false)
  .wrap(null)
  .parseSync();

const rows: MeasuredRow[] = [];
for (const scenario of scenarios.filter(({ name }) => names.length === 0 || names.includes(name))) {
  const folder = await mkdtemp(join(tmpdir(), 'winnode-bench-'));
  const log = (message: string): void => console.error(`${scenario.name}: ${message}`);
  try {
    const otherLoad = watchOtherLoad();
    const measured = await scenario.run({ runs, scale, folder, log });
    const disturbance = otherLoad();
    const added = measured.map((row) => ({ ...row, disturbance }));
    log(`done\n${formatRows(added)}`);
    rows.push(...added);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

console.log(formatRows(rows));
console.log(
  `\nMedians of ${runs}, with Node ${process.versions.node} on ${cpus().length} cores of ${cpus()[0]?.model}.`,
);
if (scale < 1) console.log(`A trial at ${scale} of the full size: the targets are not meant for it.`);
else if (!rows.every(meetsTarget)) process.exitCode = 1;
