// Files and services that winnode placed earlier, and that the node no longer has.
import { windowsPathKey } from '@winnode/core';
import { removeServices } from '@winnode/service';
import { removeFiles } from '@winnode/transfer';
import type { Step, Work } from '../engine/step.js';
import type { Io } from '../session/io.js';

async function remove({ host, run, options }: Io, { changes }: Work<unknown>): Promise<void> {
  const [services = [], files = []] = ['remove-service', 'remove-file'].map((wanted) =>
    changes.filter(({ action }) => action === wanted).map(({ subject }) => subject),
  );
  if (services.length > 0) await removeServices(host, services, options);
  if (files.length === 0) return;
  const { failed } = await removeFiles(host, { files }, options);
  for (const { path, reason } of failed) run.warn(`Could not remove ${path}: ${reason}`);
}

export const stale: Step = {
  id: 'stale',

  plan({ spec, state, services }) {
    const wanted = new Set(spec.files.map(({ path }) => windowsPathKey(path)));
    const change = (action: string, subject: string, name: string) =>
      ({ action, subject, text: `remove ${name}`, reason: `${name} is no longer wanted` }) as const;
    return [
      ...services
        .filter(({ name, managed }) => managed && !spec.services.some((service) => service.name === name))
        .map(({ name }) => change('remove-service', name, `service ${name}`)),
      ...(state.placedFiles ?? [])
        .filter((path) => !wanted.has(windowsPathKey(path)))
        .map((path) => change('remove-file', path, path)),
    ];
  },

  // Only the host's record names them. Where its previous copy is kept, they can wait until no rollback needs them.
  apply: async (io, work) => (work.course.revertible ? undefined : remove(io, work)),
  finish: async (io, work) => (work.course.revertible ? remove(io, work) : undefined),
};
