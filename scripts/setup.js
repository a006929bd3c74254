// Takes a fresh clone to a built workspace with the lab's programs. Safe to run again.
import { installLabPrograms, installOldestNode, installPrometheus } from './lab-programs.js';
import { buildEverything, installDependencies } from './workspace.js';

installDependencies();
buildEverything();
try {
  await installLabPrograms();
  if (process.argv.includes('--oldest-node')) await installOldestNode();
  if (process.argv.includes('--prometheus')) await installPrometheus();
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exit(1);
}
