import { errorFactory, ExitCode } from '@winnode/core';
import { errorCatalog as networkErrors } from '@winnode/network';

export const errorCatalog = {
  IMAGE_IMPORT_FAILED: {
    exitCode: ExitCode.failed,
    cause: "containerd refused an archive from the payload's images folder.",
    fix: "Check it with `winnode payload verify`, and that it holds an image for this host's Windows version.",
  },
  OVERLAY_MISSING: networkErrors.OVERLAY_MISSING,
  DUPLICATE_HOST: {
    exitCode: ExitCode.badInput,
    cause: 'Two entries are the same machine, or would get the same node name.',
    fix: 'List each machine once, and give each its own nodeName or hostname.',
  },
  NODE_NAME_TAKEN: {
    exitCode: ExitCode.failed,
    cause: "The node's name, or on OpenShift the host's, belongs to another machine's Node.",
    fix: 'Choose another name with --hostname or --node-name. If this VM was rebuilt from that one, pass --replace.',
  },
  ALREADY_JOINED: {
    exitCode: ExitCode.failed,
    cause: 'The host is a node of another cluster, or of this one under another name.',
    fix: 'Check the kubeconfig and the node name. To move the host, run winnode reset first.',
  },
  MANAGED_BY_WMCO: {
    exitCode: ExitCode.failed,
    cause: 'The Windows Machine Config Operator manages this node, so winnode leaves it alone.',
    fix: 'To move it to winnode, remove it from the windows-instances ConfigMap and let WMCO clean up first.',
  },
  NOT_JOINED: {
    exitCode: ExitCode.failed,
    cause: 'The command needs a host that is a node of this cluster.',
    fix: 'Run winnode bootstrap first.',
  },
  UPGRADE_NOT_ASKED: {
    exitCode: ExitCode.failed,
    cause:
      "With no payload named, bootstrap would change the version of a working node's kubelet or containerd.",
    fix: 'Run winnode upgrade. To repair the node as it is, pass its version with --kubernetes-version.',
  },
  DOWNGRADE_NOT_ALLOWED: {
    exitCode: ExitCode.failed,
    cause:
      'The payload has an earlier version than the node, most often because a config still names the old one.',
    fix: 'Name the payload that the node was upgraded to. To go back on purpose, pass --allow-downgrade.',
  },
  NODE_UNKNOWN: {
    exitCode: ExitCode.failed,
    cause: 'The host is gone, and no Node has its name or address.',
    fix: 'Name its Node with --node-name.',
  },
  UPGRADE_ROLLED_BACK: {
    exitCode: ExitCode.failed,
    cause: 'The node did not come back after a change, so its previous files and services were restored.',
    fix: 'The node runs as before. Fix the cause in the message, then run the command again.',
  },
  ROLLBACK_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'The node came back neither after a change nor after its rollback. It stays out of service.',
    fix: 'Run winnode gather for the logs, then winnode bootstrap with a payload that works.',
  },
  ROLLOUT_STOPPED: {
    exitCode: ExitCode.failed,
    cause: 'Another node failed or is still out of service, so this one was not taken out of service.',
    fix: 'Bring that node back with winnode bootstrap or winnode node uncordon, or raise --max-unavailable.',
  },
  MAINTENANCE_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'The script given with --run failed. The node stays cordoned and was not rebooted.',
    fix: 'Fix the script and run winnode maintain again with --resume, or put the node back with winnode node uncordon.',
  },
  SCRIPTS_FORBIDDEN: {
    exitCode: ExitCode.failed,
    cause: 'Group Policy forbids unsigned script files, which --run needs. The node was not drained.',
    fix: 'Set the policy "Turn on Script Execution" to allow local scripts on the host, or leave out --run.',
  },
  RESET_INCOMPLETE: {
    exitCode: ExitCode.failed,
    cause: 'Some files could not be removed, most often because a program holds them.',
    fix: 'Run winnode reboot, then winnode reset again.',
  },
  HOSTS_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'Some of several hosts failed. Each has its own error.',
    fix: "See each host's error.",
  },
} as const;

export type FleetErrorCode = keyof typeof errorCatalog;

export const fleetError = errorFactory<FleetErrorCode>(errorCatalog);
