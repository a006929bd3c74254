import type { Survey } from '../cluster/survey.js';
import type { Finding } from '../plugin.js';

interface NetworkOperator {
  spec?: {
    defaultNetwork?: {
      type?: string;
      ovnKubernetesConfig?: { hybridOverlayConfig?: { hybridClusterNetwork?: unknown[] } };
    };
  };
}

/** `network setup` does not turn the overlay on: only its user knows a free address range, and it cannot be turned off. */
export async function examineHybridOverlay(survey: Survey): Promise<Finding | undefined> {
  if (!(await survey.serves('operator.openshift.io/v1'))) return undefined;
  const operator = await survey.get<NetworkOperator>('/apis/operator.openshift.io/v1/networks/cluster');
  const ovn = operator?.spec?.defaultNetwork?.ovnKubernetesConfig;
  if (!ovn) return undefined;
  const obstacle = {
    problem: 'The cluster has no hybrid overlay, which Windows pods need.',
    fix:
      'Set spec.defaultNetwork.ovnKubernetesConfig.hybridOverlayConfig.hybridClusterNetwork with ' +
      '`oc edit networks.operator.openshift.io cluster`.',
  };
  return {
    plugin: 'ovn',
    name: 'OVN-Kubernetes',
    includesKubeProxy: true,
    obstacles: ovn.hybridOverlayConfig?.hybridClusterNetwork?.length ? [] : [obstacle],
  };
}
