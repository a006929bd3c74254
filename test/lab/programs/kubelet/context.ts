import type { ApiClient } from '../../cluster/api-client.js';
import type { Wire } from '../../cluster/pod-network/wire.js';
import type { ProgramProcess } from '../../contract.js';
import type { Breakage } from '../exe.js';
import type { Drive, Log } from '../runtime.js';
import type { KubeletSettings } from './settings.js';

/** A kubelet that has read its settings. */
export interface StartedKubelet {
  readonly process: ProgramProcess;
  readonly settings: KubeletSettings;
  readonly drive: Drive;
  readonly log: Log;
  readonly broken: Breakage | undefined;
}

/** A kubelet that holds a client certificate. */
export interface Kubelet extends StartedKubelet {
  /** Replaced when the certificate is renewed. */
  api: ApiClient;
  readonly isOpenShift: boolean;
  /** Absent on OpenShift, and where the pod network is `ready`. */
  readonly wire: Wire | undefined;
}
