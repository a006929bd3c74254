# Needs key-file.ps1.

# Base64 of a file's bytes. A missing file is empty.
function Read-SshFile([string]$Path) {
    if (-not [IO.File]::Exists($Path)) { return '' }
    [Convert]::ToBase64String([IO.File]::ReadAllBytes($Path))
}

function Get-LoginKeyState {
    @{
        content = Read-SshFile (Get-KeyFilePath)
        config = Read-SshFile "$env:ProgramData\ssh\sshd_config"
        writers = @(Get-KeyFileWriter)
    }
}

# What was decided from one content must not be written over another, also not by a command that outlived its run.
function Set-LoginKey([string]$Before, [string]$After) {
    $content = Read-SshFile (Get-KeyFilePath)
    # Our own earlier try went on after its connection was cut, and has made this very change since.
    if ($content.Equals($After)) { return @{} }
    if (-not $content.Equals($Before)) {
        throw (New-Failure 'HOST_BUSY' "Something else changed $(Get-KeyFilePath) just now, so winnode left it alone.")
    }
    Write-KeyFile ([Convert]::FromBase64String($After))
    @{}
}
