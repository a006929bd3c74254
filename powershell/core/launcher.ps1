# The only script that travels on the command line. Comments and indents are stripped first, and each
# remaining character costs 2.7 of the 8,000 allowed.
param($Marker, $Runtime, $Request)
# A module's functions, as the firewall and task cmdlets are, see only the global preferences.
$global:ErrorActionPreference = 'Stop'
# Drawing a progress bar over SSH can kill a cmdlet.
$global:ProgressPreference = 'SilentlyContinue'
if ($ExecutionContext.SessionState.LanguageMode -ne 'FullLanguage') { return "$Marker!constrained" }
$WorkFolder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath("$env:USERPROFILE\.winnode")

# A work file's name starts with its SHA256. It is read once, so the bytes that run are the bytes hashed.
function Read-WorkFile($Name) {
    $hash = '?'
    try {
        $bytes = [IO.File]::ReadAllBytes([IO.Path]::Combine($WorkFolder, $Name))
        $hash = [BitConverter]::ToString([Security.Cryptography.SHA256]::Create().ComputeHash($bytes))
    } catch { }
    if ($Name.Split('.')[0] -eq $hash.Replace('-', '')) { return [Text.Encoding]::UTF8.GetString($bytes) }
    [Console]::Out.WriteLine("$Marker!stale")
    exit
}

. ([scriptblock]::Create((Read-WorkFile $Runtime)))
