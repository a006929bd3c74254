# What winnode knows of the kubelet's flags and KubeletConfiguration.
version: 1

oldest: '1.27'

# A flag stops the kubelet from starting, from this version on.
removedFlags:
  network-plugin: '1.24'
  cni-bin-dir: '1.24'
  cni-conf-dir: '1.24'
  image-pull-progress-deadline: '1.24'
  logtostderr: '1.26'
  alsologtostderr: '1.26'
  log-dir: '1.26'
  log-file: '1.26'
  log-file-max-size: '1.26'
  container-runtime: '1.27'
  keep-terminated-pod-volumes: '1.31'
  iptables-masquerade-bit: '1.31'
  iptables-drop-bit: '1.31'
  cloud-config: '1.34'
  register-schedulable: '1.34'
  pod-infra-container-image: '1.35'

# Left out of a cluster's config: they need Linux, or name a Linux node's files or hardware.
linuxFields: >-
  allowedUnsafeSysctls cgroupDriver cgroupRoot cpuManagerPolicy cpuManagerPolicyOptions failCgroupV1 failSwapOn
  imageServiceEndpoint kernelMemcgNotification kubeReservedCgroup kubeletCgroups makeIPTablesUtilChains
  memoryManagerPolicy memorySwap memoryThrottlingFactor podLogsDir podPidsLimit protectKernelDefaults providerID
  qosReserved reservedMemory reservedSystemCPUs seccompDefault shutdownGracePeriod
  shutdownGracePeriodByPodPriority shutdownGracePeriodCriticalPods singleProcessOOMKill staticPodPath
  systemCgroups systemReservedCgroup tlsCertFile tlsPrivateKeyFile topologyManagerPolicy
  topologyManagerPolicyOptions topologyManagerScope userNamespaces volumePluginDir

# The fields of 1.36 by their types. NAME[] is each item of a list, and NAME.* each value of a map.
# A value of another type stops the kubelet, and a field that it does not know is ignored.
fields:
  text: >-
    address allowedUnsafeSysctls[] apiVersion authentication.x509.clientCAFile authorization.mode cgroupDriver
    cgroupRoot clusterDomain configMapAndSecretChangeDetectionStrategy containerRuntimeEndpoint contentType
    cpuManagerPolicy cpuManagerPolicyOptions.* enforceNodeAllocatable[] hairpinMode healthzBindAddress
    imagePullCredentialsVerificationPolicy imageServiceEndpoint kind kubeReservedCgroup kubeletCgroups
    logging.format logging.vmodule[].filePattern memoryManagerPolicy memoryReservationPolicy memorySwap.swapBehavior
    podCIDR podLogsDir preloadedImagesVerificationAllowlist[] providerID qosReserved.* registerWithTaints[].effect
    registerWithTaints[].key registerWithTaints[].timeAdded registerWithTaints[].value reservedSystemCPUs resolvConf
    showHiddenMetricsForVersion staticPodPath staticPodURL staticPodURLHeader.*[] systemCgroups systemReservedCgroup
    tlsCertFile tlsCipherSuites[] tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy
    topologyManagerPolicyOptions.* topologyManagerScope tracing.endpoint volumePluginDir
  boolean: >-
    authentication.anonymous.enabled authentication.webhook.enabled cgroupsPerQOS cpuCFSQuota
    enableContentionProfiling enableControllerAttachDetach enableDebugFlagsHandler enableDebuggingHandlers
    enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery failCgroupV1 failSwapOn
    featureGates.* kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains
    mergeDefaultEvictionSettings protectKernelDefaults registerNode rotateCertificates runOnce seccompDefault
    serializeImagePulls serverTLSBootstrap singleProcessOOMKill
  integer: >-
    containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS evictionMaxPodGracePeriod healthzPort
    imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit kubeAPIBurst
    kubeAPIQPS logging.verbosity logging.vmodule[].verbosity maxOpenFiles maxParallelImagePulls maxPods
    nodeLeaseDurationSeconds nodeStatusMaxImages oomScoreAdj podPidsLimit podsPerCore port readOnlyPort
    registryBurst registryPullQPS reservedMemory[].numaNode shutdownGracePeriodByPodPriority[].priority
    shutdownGracePeriodByPodPriority[].shutdownGracePeriodSeconds tlsCurvePreferences[]
    tracing.samplingRatePerMillion userNamespaces.idsPerPod
  number: >-
    memoryThrottlingFactor
  duration: >-
    authentication.webhook.cacheTTL authorization.webhook.cacheAuthorizedTTL
    authorization.webhook.cacheUnauthorizedTTL containerLogMonitorInterval cpuCFSQuotaPeriod
    cpuManagerReconcilePeriod crashLoopBackOff.maxContainerRestartPeriod evictionPressureTransitionPeriod
    evictionSoftGracePeriod.* fileCheckFrequency httpCheckFrequency imageMaximumGCAge imageMinimumGCAge
    nodeStatusReportFrequency nodeStatusUpdateFrequency runtimeRequestTimeout shutdownGracePeriod
    shutdownGracePeriodCriticalPods streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod
  quantity: >-
    containerLogMaxSize kubeReserved.* systemReserved.*
  threshold: >-
    evictionHard.* evictionMinimumReclaim.* evictionSoft.*
  address: >-
    clusterDNS[]
  any: >-
    logging.flushFrequency logging.options reservedMemory[].limits

# Each of these stops a kubelet whose gate is off, as it is by default before that version.
gatedFields:
  crashLoopBackOff: [KubeletCrashLoopBackOffMax, '1.35']
  enableSystemLogQuery: [NodeLogQuery, '1.36']
  imageMaximumGCAge: [ImageMaximumGCAge, '1.30']
  imagePullCredentialsVerificationPolicy: [KubeletEnsureSecretPulledImages, '1.35']
  preloadedImagesVerificationAllowlist: [KubeletEnsureSecretPulledImages, '1.35']

# An earlier kubelet ignores these.
addedFields:
  '1.29': imageMaximumGCAge
  '1.30': containerLogMaxWorkers containerLogMonitorInterval podLogsDir
  '1.31': failCgroupV1
  '1.32': crashLoopBackOff singleProcessOOMKill
  '1.33': >-
    imagePullCredentialsVerificationPolicy mergeDefaultEvictionSettings preloadedImagesVerificationAllowlist
    userNamespaces
  '1.36': memoryReservationPolicy tlsCurvePreferences
