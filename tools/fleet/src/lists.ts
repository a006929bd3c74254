// What each verb does to a host, in order. The engine adds the slot, the drain and the rollback.
import type { Leaving } from './engine/removal.js';
import { around, type Step } from './engine/step.js';
import { approval } from './steps/approval.js';
import { authorizedKeys } from './steps/authorized-keys.js';
import { certificates } from './steps/certificates.js';
import { cordon } from './steps/cordon.js';
import { credentials, removeToken } from './steps/credentials.js';
import { defender, removeDefenderExclusion } from './steps/defender.js';
import { features } from './steps/features.js';
import { files } from './steps/files.js';
import { images } from './steps/images.js';
import { labels } from './steps/labels.js';
import { logRotation, removeLogRotation } from './steps/log-rotation.js';
import { network, networkAfterReboot, removeNetwork } from './steps/network.js';
import { removeFilesAndShims } from './steps/own-files.js';
import { ready, verify } from './steps/ready.js';
import { reboot } from './steps/reboot.js';
import { registered, removeNode } from './steps/registered.js';
import { replace } from './steps/replace.js';
import { earlierScript, script, type Maintained } from './steps/script.js';
import { removeAllServices, services } from './steps/services.js';
import { stale } from './steps/stale.js';
import { removeTrust, trust } from './steps/trust.js';
import { versions } from './steps/versions.js';

/** `bootstrap` and `upgrade` apply it, `status` and `preflight` plan it, and `render` prints its commands. */
export const join: readonly Step[] = [
  earlierScript,
  replace,
  versions,
  stale,
  around(features, files),
  trust,
  defender,
  around(credentials, around(approval, services('join'), images, registered, cordon, certificates)),
  labels,
  services('registered'),
  network,
  services('network'),
  logRotation,
  authorizedKeys,
  ready,
  verify,
];

/** For a host that needs no change. */
export const confirm: readonly Step[] = [ready, verify];

export const maintain: readonly Step<unknown, Maintained>[] = [
  earlierScript,
  script,
  reboot,
  networkAfterReboot,
  verify,
];

/** Not the reverse of `join`: the overlay's service would make its networks again, and only the files remember the node's name. */
export const reset: readonly Step<unknown, Leaving>[] = [
  earlierScript,
  removeAllServices,
  removeNode,
  removeToken,
  removeNetwork,
  removeTrust,
  removeDefenderExclusion,
  removeLogRotation,
  removeFilesAndShims,
];
