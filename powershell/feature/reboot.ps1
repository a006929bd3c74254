# Needs feature-state.ps1.

# Makes sure that the host can be reached after a reboot, and that the reboot can be proven.
function Initialize-Reboot {
    if ((Get-SshdStartType) -in 'demand', 'disabled') {
        # 1055: the service database is locked for a moment.
        for ($attempt = 0; $attempt -lt 60; $attempt++) {
            $code = (Invoke-SystemProgram 'sc.exe' 'config sshd start= auto').ExitCode
            if ($code -ne 1055) { break }
            Start-Sleep -Milliseconds 500
        }
        if ($code -ne 0) {
            throw (New-Failure 'SSHD_WOULD_NOT_START' "sshd does not start at boot, and sc.exe refused to change that (Windows error $code).")
        }
    }
    if ($null -eq (Get-BootIdentity)) {
        # A volatile key lives in memory only, so no reboot leaves it standing.
        $key = [Microsoft.Win32.Registry]::LocalMachine.CreateSubKey(
            'SOFTWARE\winnode-boot',
            [Microsoft.Win32.RegistryKeyPermissionCheck]::ReadWriteSubTree,
            [Microsoft.Win32.RegistryOptions]::Volatile)
        try { $key.SetValue('Mark', [string][guid]::NewGuid()) } finally { $key.Close() }
    }
}

# Gives $true if an earlier, scheduled shutdown stands in the way.
function Request-Reboot([bool]$ReplaceScheduled) {
    # The delay lets the reply out, and makes Windows close programs without asking.
    $arguments = '/r /t 2 /d p:2:4'
    $code = (Invoke-SystemProgram 'shutdown.exe' $arguments).ExitCode
    # 1190: a shutdown is scheduled already. It may be hours away, or may not restart the host.
    if ($code -eq 1190 -and $ReplaceScheduled) {
        [void](Invoke-SystemProgram 'shutdown.exe' '/a')
        $code = (Invoke-SystemProgram 'shutdown.exe' $arguments).ExitCode
    }
    # 1115: a shutdown is under way. 1717: it has got so far that nothing takes the request.
    if ($code -notin 0, 1115, 1190, 1717) {
        throw (New-Failure 'REBOOT_REFUSED' "shutdown.exe refused to reboot the host (Windows error $code)." @{ code = $code })
    }
    $code -eq 1190
}

# Gives the host's state once it has left the boot $From. Only that boot is ever asked to end,
# so repeating a request cannot reboot the host twice.
function Watch-Reboot([string]$From, [string[]]$Names, [bool]$Request, [bool]$ReplaceScheduled) {
    if ((Get-BootIdentity) -ne $From) { return @{ state = Get-FeatureState $Names; scheduled = $false } }
    @{ state = $null; scheduled = $Request -and (Request-Reboot $ReplaceScheduled) }
}
