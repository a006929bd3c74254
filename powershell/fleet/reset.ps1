# A shim outlives containerd, and keeps its pod running and its own exe locked.
function Stop-ContainerShim([string]$Folder) {
    $shims = @(Get-CimInstance -ClassName Win32_Process -Filter "Name = 'containerd-shim-runhcs-v1.exe'" |
            Where-Object { ([string]$_.ExecutablePath).StartsWith("$Folder\", 'OrdinalIgnoreCase') })
    foreach ($shim in $shims) { Stop-Process -Id $shim.ProcessId -Force -ErrorAction SilentlyContinue }
    @{ stopped = $shims.Count }
}
