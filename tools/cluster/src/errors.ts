import { errorFactory, ExitCode } from '@winnode/core';

export const errorCatalog = {
  CLUSTER_CONFIG_INVALID: {
    exitCode: ExitCode.badInput,
    cause: 'No kubeconfig was found, or it lacks a usable context, cluster or user.',
    fix: 'Pass --kubeconfig or set KUBECONFIG, and check it with `kubectl config view --minify`.',
  },
  CREDENTIAL_PLUGIN_FAILED: {
    exitCode: ExitCode.refused,
    cause: "The kubeconfig's exec plugin gave no credential.",
    fix: 'Run `kubectl get nodes` with the same kubeconfig, and log in if it asks.',
  },
  API_UNREACHABLE: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'The API server did not answer, or stayed unavailable.',
    fix: "Check the server's address, the network, and HTTPS_PROXY and NO_PROXY.",
  },
  API_UNTRUSTED: {
    exitCode: ExitCode.refused,
    cause: "The API server's certificate does not fit the CA or the address.",
    fix: "Check that the kubeconfig or CA is this cluster's, and that the certificate names this address.",
  },
  API_UNAUTHORIZED: {
    exitCode: ExitCode.refused,
    cause: 'The API server refused the credential.',
    fix: 'The token or certificate is wrong or has expired. Log in again or make a new one.',
  },
  API_FORBIDDEN: {
    exitCode: ExitCode.failed,
    cause: 'The credential lacks a right, or a policy of the cluster forbids the request.',
    fix: 'Grant the right that the message names, or use a kubeconfig that has it.',
  },
  API_NOT_FOUND: {
    exitCode: ExitCode.failed,
    cause: 'An object or its namespace is missing from the cluster.',
    fix: 'Check the name, and that the kubeconfig points to the right cluster.',
  },
  API_CONFLICT: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'An object exists already, or something else changed it at the same moment.',
    fix: 'Run the command again.',
  },
  API_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'The API server rejected a request, or what answered is no API server.',
    fix: "The message holds the server's own words. Check them and the server's address.",
  },
} as const;

export type ClusterErrorCode = keyof typeof errorCatalog;

export const clusterError = errorFactory<ClusterErrorCode>(errorCatalog);
