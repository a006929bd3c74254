# Loaded for every call.

# Use as: throw (New-Failure 'CODE' 'What happened.' @{ fact = 1 })
function New-Failure([string]$Code, [string]$Message, [hashtable]$Details = @{}) {
    $exception = [Exception]::new($Message)
    $exception.Data['WinnodeCode'] = $Code
    $exception.Data['WinnodeDetails'] = ConvertTo-Json -InputObject $Details -Depth 10 -Compress
    $exception
}

# The Windows error number behind a caught error, such as 32 for a sharing violation, or 0.
function Get-Win32Error($Record) {
    $exception = $Record.Exception.GetBaseException()
    if ($exception -is [ComponentModel.Win32Exception]) { return $exception.NativeErrorCode }
    if ((($exception.HResult -shr 16) -band 0x7FF) -ne 7) { return 0 }
    $exception.HResult -band 0xFFFF
}

function Test-DiskFull($Record) {
    (Get-Win32Error $Record) -in 39, 112
}

# .NET knows neither PowerShell's drives nor its location, so every path for a .NET call goes through here.
function Resolve-NativePath([string]$Path) {
    $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path)
}

# By full path, since PATH may be broken and "sc" is an alias of Set-Content.
function Invoke-SystemProgram([string]$Name, [string]$Arguments, [int]$TimeoutSeconds = 120) {
    Invoke-NativeProgram -FilePath "$env:SystemRoot\System32\$Name" -Arguments $Arguments -TimeoutSeconds $TimeoutSeconds
}

# The value as stored, with %NAME% unexpanded, or $null if it or its key is missing.
function Get-RegistryValue([string]$Key, [string]$Name) {
    if (-not (Test-Path -LiteralPath $Key)) { return $null }
    $item = Get-Item -LiteralPath $Key
    # An open handle would keep a deleted service marked for deletion.
    try { , $item.GetValue($Name, $null, 'DoNotExpandEnvironmentNames') } finally { $item.Close() }
}

# Windows' own provider is faster than the managed default of .NET Framework, and allowed under FIPS policy.
function New-Sha256 {
    [Security.Cryptography.SHA256CryptoServiceProvider]::new()
}

function ConvertTo-Hex([byte[]]$Bytes) {
    [BitConverter]::ToString($Bytes).Replace('-', '').ToLowerInvariant()
}

# The end of a file that a running program may still be writing, or $null if it is missing.
function Read-FileTail([string]$Path, [int]$MaxBytes) {
    $native = Resolve-NativePath $Path
    if (-not [IO.File]::Exists($native)) { return $null }
    $stream = [IO.File]::Open($native, 'Open', 'Read', 'ReadWrite, Delete')
    try {
        $stream.Position = [Math]::Max([long]0, $stream.Length - $MaxBytes)
        $bytes = [IO.BinaryReader]::new($stream).ReadBytes($MaxBytes)
        [Text.Encoding]::UTF8.GetString($bytes)
    } finally {
        $stream.Dispose()
    }
}
