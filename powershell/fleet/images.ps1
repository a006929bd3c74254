# Image archives for containerd. The record lists the hashes of those that have been imported.

function Get-ImageRecord([string]$RecordPath) {
    @{ record = Read-FileTail $RecordPath 1MB }
}

function Import-ImageArchive([string]$Ctr, [string]$Arguments, [int]$TimeoutSeconds, [string]$RecordPath, [string]$Record) {
    # An attempt that outlived its connection may have finished meanwhile.
    if ((Read-FileTail $RecordPath 1MB) -eq $Record) { return @{ exitCode = 0; output = '' } }
    $result = Invoke-NativeProgram -FilePath $Ctr -Arguments $Arguments -TimeoutSeconds $TimeoutSeconds
    if ($result.ExitCode -eq 0) { [IO.File]::WriteAllText((Resolve-NativePath $RecordPath), $Record) }
    @{ exitCode = $result.ExitCode; output = [string]$result.Stderr }
}
