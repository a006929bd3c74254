# The end of the Wine host's PowerShell profile. The stand-ins that it shares with the Linux host come before it.
# PowerShell's own Cert: drive fails, since Wine lists the Root store twice. The stand-ins bring another.
Import-Module Microsoft.PowerShell.Security
Remove-PSDrive -Name Cert
Import-Module 'C:\windows\lab-standins.dll'
[Lab.Wine]::Join()
$PSNativeCommandArgumentPassing = 'Legacy'
$PSStyle.OutputRendering = 'PlainText'
$ErrorView = 'NormalView'

function Get-LabServiceKey([string]$Name) {
    [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey("SYSTEM\CurrentControlSet\Services\$Name")
}

function Get-LabService([string]$Name) {
    $status = [Lab.Wine]::QueryService($Name)
    if (-not $status -or -not ($key = Get-LabServiceKey $Name)) { return }
    [pscustomobject]@{
        Name = $Name
        State = ('Stopped', 'Start Pending', 'Stop Pending', 'Running')[$status[1] - 1]
        StartMode = ('Boot', 'System', 'Auto', 'Manual', 'Disabled')[[int]$key.GetValue('Start')]
        PathName = $key.GetValue('ImagePath')
        StartName = $key.GetValue('ObjectName')
        ExitCode = $status[3]
        ServiceSpecificExitCode = $status[4]
        ProcessId = $status[7]
    }
    $key.Close()
}

function Get-CimInstance {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0)][string]$ClassName, [string]$Filter)
    if ($ClassName -notin 'Win32_Service', 'Win32_Process') { return [Lab.Machine]::Forward($PSCmdlet) }
    if ($Filter -notmatch "^Name ?= ?'([^'\\]*)'$") { throw "The Wine host finds a $ClassName by its name only." }
    if ($ClassName -eq 'Win32_Service') { return Get-LabService $Matches[1] }
    foreach ($process in [Diagnostics.Process]::GetProcessesByName($Matches[1] -replace '\.exe$')) {
        [pscustomobject]@{ ProcessId = $process.Id; Name = "$($process.Name).exe"; ExecutablePath = $process.Path }
    }
}

# Wine's service manager does not list dependents.
function Get-LabDependent([string]$Name) {
    foreach ($other in (Get-LabServiceKey '').GetSubKeyNames()) {
        $key = Get-LabServiceKey $other
        if ($key -and $key.GetValue('DependOnService') -contains $Name) { Get-LabDependent $other; $other }
    }
}

function Get-Service {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0)][string]$Name)
    if (-not [Lab.Wine]::QueryService($Name)) { return Write-Error "Cannot find any service with service name '$Name'." }
    $service = [psobject][ServiceProcess.ServiceController]::new($Name)
    $dependents = { , @(foreach ($other in Get-LabDependent $this.ServiceName) { Get-Service $other }) }
    $service.PSObject.Members.Add([psscriptproperty]::new('DependentServices', $dependents))
    $service
}

function Get-Acl {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0)][string]$Path)
    if (-not (Test-Path -Path $Path)) { return Write-Error "Cannot find path '$Path' because it does not exist." }
    if ($Path -notlike 'HKLM:*') {
        $security = if ([Lab.Twins.Directory]::Exists($Path)) { [Lab.Twins.Directory]::GetAccessControl($Path) } else { [Lab.Twins.File]::GetAccessControl($Path) }
    } else {
        $security = [Lab.Twins.Acls]::Read([Security.AccessControl.RegistrySecurity]::new(), [Lab.Machine]::Call('acl.readKey', @{ path = $Path }))
    }
    $security
}

function Set-Acl {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0)][string]$Path, [Parameter(Mandatory, Position = 1)]$AclObject)
    $call = if ($Path -like 'HKLM:*') { 'acl.writeKey' } else { 'acl.write' }
    $null = [Lab.Machine]::Call($call, @{ path = $Path; sddl = $AclObject.GetSecurityDescriptorSddlForm('All') })
}

# These two leave their marks in the registry, where the same script may look for them.
foreach ($command in 'Install-WindowsFeature', 'Rename-Computer') {
    $null = $ExecutionContext.InvokeProvider.Item.Set("Function:\$command",
        "$($ExecutionContext.InvokeCommand.GetCommand($command, 'Function').Definition)`n[Lab.Wine]::WriteRegistryFacts()")
}
Remove-Variable -Name command
