function Import-Module {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0)][string[]]$Name, [switch]$Force, [switch]$DisableNameChecking)
    $inBox = 'CimCmdlets', 'Dism', 'HostNetworkingService', 'NetSecurity', 'NetTCPIP', 'ScheduledTasks', 'ServerManager'
    foreach ($module in $Name) {
        if ($module -notin $inBox -and $module -notlike 'Microsoft.PowerShell.*') {
            Write-Error "The specified module '$module' was not loaded because no valid module file was found in any module directory."
        }
    }
}

function Get-ExecutionPolicy { [Microsoft.PowerShell.ExecutionPolicy][Lab.ScriptFiles]::Policy }

function mkdir {
    [CmdletBinding()]
    param([Parameter(Mandatory, Position = 0)][string[]]$Path, [switch]$Force)
    New-Item -ItemType Directory @PSBoundParameters
}
