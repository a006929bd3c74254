// The fields of Calico's objects that bear on Windows.
export interface InstallationPool {
  cidr: string;
  encapsulation?: string;
}

export interface Installation {
  metadata: { generation?: number };
  spec: {
    cni?: { type?: string; ipam?: { type?: string } };
    serviceCIDRs?: string[];
    windowsNodes?: object;
    calicoNetwork?: {
      bgp?: string;
      linuxDataplane?: string;
      windowsDataplane?: string;
      ipPools?: InstallationPool[];
    };
  };
}

export interface IpPool {
  metadata: { name: string; labels?: Record<string, string> };
  spec: { cidr: string; vxlanMode?: string; ipipMode?: string };
}

export interface TigeraStatus {
  status?: {
    conditions?: {
      type: string;
      status: string;
      reason?: string;
      message?: string;
      observedGeneration?: number;
    }[];
  };
}

export const operatorApi = 'operator.tigera.io/v1';
export const calicoApi = 'projectcalico.org/v3';
