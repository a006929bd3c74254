// Whether a WindowsHost that is being deleted has its host reset.
import { addressOf, isPaused, onDeleteAnnotation, sourceLabel, type WindowsHost } from '../resource.js';

/** `unclear` means that a new WindowsHost has not been looked at, and may be the same machine under another address. */
export type Fate = 'reset' | 'force' | 'leave' | 'paused' | 'unclear';

/** Pure. `all` holds every WindowsHost of the namespace. */
export function fateOf(host: WindowsHost, all: Iterable<WindowsHost>): Fate {
  const { metadata, spec, status } = host;
  const how = metadata.annotations?.[onDeleteAnnotation];
  const staying = [...all].filter((other) => !other.metadata.deletionTimestamp);
  // Clones share a host key, so it takes the Node's name too. A forced removal goes by that name alone.
  const goesOn = (other: WindowsHost): boolean =>
    (addressOf(other.spec.target) === addressOf(spec.target) && other.spec.jump === spec.jump) ||
    (other.status?.nodeName === status?.nodeName &&
      (how === 'force' || other.status?.hostKey === status?.hostKey));
  // The Machine API drains the Node and destroys the machine, whose address may soon be another's.
  const isMachine = metadata.labels?.[sourceLabel] === 'machine';
  if (how === 'orphan' || isMachine || status?.hostKey === undefined || staying.some(goesOn)) return 'leave';
  if (isPaused(host)) return 'paused';
  if (staying.some((other) => !other.status?.conditions?.length)) return 'unclear';
  return how === 'force' ? 'force' : 'reset';
}
