import type { Cluster } from '@winnode/cluster';
import type { Logger } from '@winnode/core';

/** winston and pino fit. */
export interface OperatorLogger extends Logger {
  child(fields: object): OperatorLogger;
}

/** What every part of the operator works with. */
export interface Context {
  cluster: Cluster;
  namespace: string;
  logger: OperatorLogger;
  signal: AbortSignal;
}
