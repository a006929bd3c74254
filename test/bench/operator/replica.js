// One replica of the built operator, whose hosts are in the parent process.
import { openCluster } from '@winnode/cluster';
import { runOperator } from '@winnode/operator';
import { connect, usage } from '../simulated/child.js';

const { kubeconfig, ...options } = JSON.parse(process.argv[2]);
process.on('message', (message) => message === 'usage' && process.send({ usage: usage() }));

const complain = (complaint) => process.connected && process.send({ complaint });
const logger = { debug() {}, info() {}, warn: complain, error: complain, child: () => logger };
const stop = new AbortController();
process.once('disconnect', () => process.exit(1));
process.once('SIGTERM', () => stop.abort());
const cluster = await openCluster({ kubeconfig: { path: kubeconfig } });
await runOperator({ ...options, cluster, connect, logger, signal: stop.signal });
process.exit(0);
