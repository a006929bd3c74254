# Run as SYSTEM by a start-up task, to do for flanneld what the service manager does for a service.
Set-StrictMode -Version 2.0

. (Join-Path $PSScriptRoot 'network.ps1')
. (Join-Path $PSScriptRoot 'daemon.ps1')

# It reaches the API server as the kubelet does, so it takes the kubelet's proxy.
function Get-KubeletVariable {
    $key = [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey('SYSTEM\CurrentControlSet\Services\kubelet')
    if ($key) { try { $key.GetValue('Environment') } finally { $key.Dispose() } }
}

while ($true) {
    try {
        $daemon = (ConvertFrom-Json -InputObject ([IO.File]::ReadAllText((Join-Path $PSScriptRoot 'network.json')))).daemon
        Stop-Daemon $daemon.exe ''
        # One may hold a password, and the Module Logging policy records what passes through a cmdlet.
        foreach ($variable in @(Get-KubeletVariable) + $daemon.env) {
            if (-not $variable) { continue }
            $name, $value = $variable -split '=', 2
            [Environment]::SetEnvironmentVariable($name, $value)
        }
        [IO.File]::WriteAllText((Resolve-OverlayPath $daemon.stampFile), $daemon.fingerprint)
        & $daemon.runner $daemon.args
    } catch {
        # A file may be in the middle of its swap. `winnode status` reports a daemon that stays down.
    }
    Start-Sleep -Seconds 5
}
