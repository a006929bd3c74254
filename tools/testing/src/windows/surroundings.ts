import type { NodeStatus, Stored } from '../cluster/objects.js';
import type { Pace } from '../pace.js';

/** What a machine needs of the world around it. */
export interface Surroundings {
  readonly pace: Pace;
  readonly api: { readonly down: boolean };
  readonly endpoint: { server: string; caData: string };
  readonly controllers: {
    /** Undefined for a token that the cluster does not know. */
    issueCertificate(nodeName: string, token: string | undefined): string | undefined;
    kubeletReported(nodeName: string, registration: () => Stored, status: NodeStatus): void;
    kubeletFellSilent(nodeName: string): void;
  };
  /** Flags at which a kubelet exits. It takes any other. */
  readonly refusedKubeletFlags?: readonly string[];
  onNodeChange(): void;
  fail(message: string): never;
  unsupported(what: string): never;
}
