// What `winnode status -c FILE --json` does, with the built library and simulated hosts in place of SSH.
import { subscribe } from 'node:diagnostics_channel';
import { readConfig, status } from '@winnode/bootstrap';
import { connect, usage } from './child.js';

let requests = 0;
subscribe('undici:request:create', () => requests++);
process.once('disconnect', () => process.exit());

const options = await readConfig({ path: process.argv[2] });
const result = await status({ ...options, connect, findUnaccounted: true });
process.stdout.write(JSON.stringify(result, null, 2), () =>
  process.send({ figures: { ...usage(), requests } }),
);
