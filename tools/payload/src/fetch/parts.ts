/** The optional parts whose makers publish a Windows build with a checksum. */
export const optionalParts = ['windows_exporter', 'kube-proxy', 'cni-plugins', 'flannel'] as const;

export type OptionalPart = (typeof optionalParts)[number];
