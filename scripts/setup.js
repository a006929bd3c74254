// Takes a fresh clone to a built workspace with the lab's programs. Safe to run again.
import { installLabPrograms, installOldestNode } from './lab-programs.js';
import { buildEverything, installDependencies } from './workspace.js';

installDependencies();
buildEverything();
try {
  await installLabPrograms();
  if (process.argv.includes('--oldest-node')) await installOldestNode();
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exit(1);
}
