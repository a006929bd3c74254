// The short way through an upgrade that gives a drained node another kubelet and restarts nothing else.
import type { ServiceDefinition } from '@winnode/core';
import { applyServices, type ServiceInspection, type ServicePlan } from '@winnode/service';
import { has, type Work } from '../engine/step.js';
import type { Io } from '../session/io.js';
import { lastReport } from './waiting.js';

/** A forced restart does not count, as a dropped connection would repeat it once the node is back in service. */
export function swapsOnlyKubelet({ all, course }: Work<unknown>, { services }: ServicePlan): boolean {
  const restartsKubelet = services.some(
    ({ name, action, differences, alsoRestarts }) =>
      name === 'kubelet' &&
      action === 'restart' &&
      alsoRestarts.length === 0 &&
      differences.every(({ field }) => field !== 'forced'),
  );
  const isPlain = all.every(({ step, subject }) =>
    step === 'services-join' ? subject === 'kubelet' : ['drain', 'versions', 'files'].includes(step),
  );
  return course.revertible && has(all, 'drain') && restartsKubelet && isPlain;
}

/**
 * The first look will do, since the script starts whatever it finds stopped. This ends as soon as the kubelet runs,
 * and leaves the watch that follows in the course.
 */
export async function startNewKubelet(
  io: Io,
  work: Work<unknown>,
  definitions: readonly ServiceDefinition[],
  firstLook: ServiceInspection,
): Promise<void> {
  const { want, course } = work;
  course.reportBefore = await lastReport(io, work);
  await new Promise<void>((onRunning, onFailure) => {
    // The run's own signal, as the step's may end before the watch does.
    const { signal } = io.run.options;
    const options = { ...io.options, signal, fileHashes: want.fileHashes, onRunning };
    course.watch = applyServices(io.host, definitions, firstLook, options);
    course.watch.then(() => onRunning(), onFailure);
  });
}
