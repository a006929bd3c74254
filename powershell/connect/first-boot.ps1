# Needs key-file.ps1, and keeps to its rules.

function Install-Sshd {
    # Server 2019 and 2022 fetch it from Windows Update, and at a first boot the network may come late.
    foreach ($attempt in 1..30) {
        if (Get-Service -Name sshd -ErrorAction SilentlyContinue) { break }
        try { $null = Add-WindowsCapability -Online -Name 'OpenSSH.Server~~~~0.0.1.0' -ErrorAction Stop; break } catch { if ($attempt -eq 30) { throw } }
        Start-Sleep -Seconds 10
    }
    Set-Service -Name sshd -StartupType Automatic
    # Its first start makes C:\ProgramData\ssh, with the ACL that later versions insist on.
    Start-Service -Name sshd
}

# On Server 2025 the built-in rule leaves out the Public profile. A limit on its remote addresses stays.
function Open-SshPort {
    $rule = 'OpenSSH-Server-In-TCP'
    if (-not (Get-NetFirewallRule -Name $rule -ErrorAction SilentlyContinue)) {
        $null = New-NetFirewallRule -Name $rule -DisplayName 'OpenSSH SSH Server (sshd)' -Direction Inbound -Action Allow -Protocol TCP -LocalPort 22 -ErrorAction Stop
    }
    Set-NetFirewallRule -Name $rule -Enabled True -Profile Any -ErrorAction Stop
}

# Google's images have it disabled. It gets a password that nobody knows before it is enabled.
function Enable-Administrator {
    $user = Get-LocalUser | Where-Object { "$($_.SID)" -like 'S-1-5-21-*-500' }
    if ($user.Enabled) { return }
    $random = [byte[]]::new(30)
    [Security.Cryptography.RandomNumberGenerator]::Create().GetBytes($random)
    $password = [Security.SecureString]::new()
    foreach ($character in [char[]]('aZ9-' + [Convert]::ToBase64String($random))) { $password.AppendChar($character) }
    Set-LocalUser -Name $user.Name -Password $password
    Enable-LocalUser -Name $user.Name
}

# $Keys is base64 of whole lines. A file that holds the line $Stamp has had them once, and may have lost them on purpose.
function Initialize-Ssh([string]$Keys, [string]$Stamp, [switch]$EnableAdministrator) {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'
    $path = Get-KeyFilePath
    $writers = @(Get-KeyFileWriter)
    # sshd ignores such a file. With its ACL put right, any key that was planted there would log in.
    if ($writers.Count -gt 0) { throw "$path may be changed by $($writers -join ', '). Check its keys, delete it, and run this again." }
    $lines = @(if ([IO.File]::Exists($path)) { [IO.File]::ReadAllText($path) -split '\r?\n' -ne '' })
    if ($lines -ccontains $Stamp) { return }
    Install-Sshd
    Open-SshPort
    if ($EnableAdministrator) { Enable-Administrator }
    foreach ($line in [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($Keys)) -split '\n') {
        $key = ($line -split ' ')[1]
        if (-not ($lines | Where-Object { $_ -notmatch '^\s*#' -and $_.Contains($key) })) { $lines += $line }
    }
    if ($Stamp) { $lines += $Stamp }
    Write-KeyFile ([Text.Encoding]::UTF8.GetBytes(($lines -join "`r`n") + "`r`n"))
    'sshd runs, and has the keys.'
}
