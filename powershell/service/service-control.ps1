# Needs service-state.ps1. Starts, stops and removes services. The client puts the failures into words.

function New-ServiceFailure([string]$Code, [string]$Name, [string]$Stage, [long]$Number, [hashtable]$More = @{}) {
    New-Failure $Code "The service $Name failed at the stage $Stage with code $Number." (@{ service = $Name; stage = $Stage; code = $Number } + $More)
}

# Gives the Windows error number.
function Invoke-ServiceControl([string]$Arguments, [int]$WaitMs) {
    $timer = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        $code = (Invoke-SystemProgram 'sc.exe' $Arguments ($WaitMs / 1000 + 120)).ExitCode
        # 1055: the service database is locked.
        if ($code -ne 1055 -or $timer.ElapsedMilliseconds -ge $WaitMs) { return $code }
        Start-Sleep -Milliseconds 250
    }
}

# Sets a string or a list of strings, and removes an empty one. It may be a secret, and the Module Logging policy
# records whatever a cmdlet is given.
function Set-ServiceValue([string]$Name, [string]$Value, $Data, [string]$Type = 'String') {
    if (-not $Data -and $null -eq (Get-ServiceValue $Name $Value)) { return }
    $key = [Microsoft.Win32.Registry]::LocalMachine.OpenSubKey("SYSTEM\CurrentControlSet\Services\$Name", $true)
    try {
        # The casts also take off PowerShell's wrapper, which SetValue would refuse.
        if (-not $Data) { $key.DeleteValue($Value) }
        elseif ($Type -eq 'MultiString') { $key.SetValue($Value, [string[]]$Data) }
        else { $key.SetValue($Value, [string]$Data) }
    } finally {
        if ($key) { $key.Close() }
    }
}

function Set-RestartOwed([string[]]$Names) {
    foreach ($name in $Names) {
        if (Test-Path -LiteralPath (Get-ServiceKey $name)) { Set-ServiceValue $name 'WinnodeStartedWith' 'owed' }
    }
}

function Get-ProcessName([long]$Id) {
    $process = Get-Process -Id $Id -ErrorAction SilentlyContinue
    if ($process) { [string]$process.ProcessName } else { '' }
}

# The name is compared too, since Windows soon gives an id to another process.
function Wait-ProcessGone([long]$Id, [string]$ProcessName, [int]$WaitMs) {
    $timer = [Diagnostics.Stopwatch]::StartNew()
    while ((Get-ProcessName $Id) -eq $ProcessName) {
        if ($timer.ElapsedMilliseconds -ge $WaitMs) { return $false }
        Start-Sleep -Milliseconds 100
    }
    $true
}

function Stop-OneService([string]$Name, [int]$WaitMs, [bool]$ToRestart) {
    $timer = [Diagnostics.Stopwatch]::StartNew()
    $processId = 0
    $processName = ''
    $askedOf = -1
    while (($status = Get-ServiceStatus $Name) -and $status.State -ne 'Stopped') {
        if ($status.ProcessId -and $status.ProcessId -ne $processId) {
            $processId = $status.ProcessId
            $processName = Get-ProcessName $processId
        }
        if ($timer.ElapsedMilliseconds -ge $WaitMs) {
            throw (New-ServiceFailure 'SERVICE_STOP_FAILED' $Name 'stopping' 0 @{ processId = $processId })
        }
        if ($status.State -ne 'Stop Pending' -and $askedOf -ne $processId) {
            $code = Invoke-ServiceControl "stop `"$Name`"" $WaitMs
            # A service that is starting, stopping or gone takes no request. The next look tells which.
            $passing = $code -in 109, 1053, 1060, 1061, 1062 -or ($code -eq 1052 -and $status.State -ne 'Running')
            # Soon after a boot, Windows may have started a dependent since they were stopped.
            if ($code -eq 1051) { $passing = Stop-Dependent $Name $WaitMs $ToRestart }
            if ($code -eq 0) { $askedOf = $processId } elseif (-not $passing) { throw (New-ServiceFailure 'SERVICE_STOP_FAILED' $Name 'stop' $code) }
        }
        Start-Sleep -Milliseconds 100
    }
    # Type 0x20 shares its process with other services. Any other process can outlast Stopped, and hold its exe.
    if ([int](Get-ServiceValue $Name 'Type') -band 0x20) { return }
    if (-not $processName -or (Wait-ProcessGone $processId $processName ([Math]::Min(5000, $WaitMs)))) { return }
    # csi-proxy and hybrid-overlay-node never exit. A service that has reported Stopped must expect to be ended.
    Stop-Process -Id $processId -Force -ErrorAction SilentlyContinue
    if (-not (Wait-ProcessGone $processId $processName $WaitMs)) {
        throw (New-ServiceFailure 'SERVICE_STOP_FAILED' $Name 'exiting' 0 @{ processId = $processId })
    }
}

# With -ToRestart the dependents are noted first, so that whichever run next starts the service starts them too.
function Stop-Dependent([string]$Name, [int]$WaitMs, [bool]$ToRestart) {
    $dependents = @(Get-RunningDependent $Name)
    if ($ToRestart) {
        $noted = @(Get-ServiceList $Name 'WinnodeStoppedDependents' | Where-Object { $_ -notin $dependents })
        Set-ServiceValue $Name 'WinnodeStoppedDependents' ([string[]]($noted + $dependents)) 'MultiString'
    }
    foreach ($next in $dependents) { $null = Stop-OneService $next $WaitMs $ToRestart }
    $dependents.Count -gt 0
}

function Stop-ServiceTree([string]$Name, [int]$WaitMs, [switch]$ToRestart) {
    if (Test-ServiceStopped $Name) { return }
    $null = Stop-Dependent $Name $WaitMs $ToRestart
    Stop-OneService $Name $WaitMs $ToRestart
}

function New-StartFailure([string]$Name, [string]$Stage, [long]$Code) {
    $status = Get-ServiceStatus $Name
    $logFile = Get-ServiceValue $Name 'WinnodeLogFile'
    $log = $null
    if ($logFile) { try { $log = Read-FileTail $logFile 16384 } catch { $log = $null } }
    # Recovery may have it running for a moment when the next run looks, which must not pass for healthy.
    if (Get-ServiceValue $Name 'WinnodeFiles') { Set-RestartOwed $Name }
    New-ServiceFailure 'SERVICE_START_FAILED' $Name $Stage $Code @{
        ownCode = if ($status) { [long]$status.ServiceSpecificExitCode } else { 0 }
        stoppedDependencies = @(Get-ServiceList $Name 'DependOnService' | Where-Object { Test-ServiceStopped $_ } | ForEach-Object { [string]$_ })
        logFile = [string]$logFile
        log = $log
        # For the client to mask in the log.
        environment = @(Get-ServiceList $Name 'Environment')
    }
}

# containerd reports Running before it answers, and a kubelet asks it only once.
function Test-StartingUp([string]$Name) {
    $marks = @(Get-ServiceList $Name 'WinnodeStartUpLog')
    if ($marks.Count -ne 2) { return $false }
    $log = [string](Read-FileTail (Get-ServiceValue $Name 'WinnodeLogFile') 1MB)
    $log.LastIndexOf($marks[0], [StringComparison]::Ordinal) -gt $log.LastIndexOf($marks[1], [StringComparison]::Ordinal)
}

# Gives the id of the running process.
function Start-OneService([string]$Name, [int]$WaitMs) {
    $status = Get-ServiceStatus $Name
    if ($status -and $status.State -eq 'Stop Pending') { Stop-OneService $Name $WaitMs }
    if (Test-ServiceStopped $Name) {
        # Windows would start them too, but would wait only for Running.
        foreach ($dependency in @(Get-ServiceList $Name 'DependOnService')) {
            if (Get-ServiceValue $dependency 'WinnodeFiles') { [void](Start-OneService $dependency $WaitMs) }
        }
        $code = Invoke-ServiceControl "start `"$Name`"" $WaitMs
        if ($code -notin 0, 1056) { throw (New-StartFailure $Name 'start' $code) }
    }
    $timer = [Diagnostics.Stopwatch]::StartNew()
    while ($true) {
        $status = Get-ServiceStatus $Name
        if (-not $status) { throw (New-StartFailure $Name 'start' 1060) }
        if ($status.State -eq 'Running' -and -not (Test-StartingUp $Name)) { return $status.ProcessId }
        if ($status.State -eq 'Stopped') { throw (New-StartFailure $Name 'start' $status.ExitCode) }
        if ($timer.ElapsedMilliseconds -ge $WaitMs) { throw (New-StartFailure $Name 'starting' 0) }
        Start-Sleep -Milliseconds 100
    }
}

function Assert-StillRunning($Started, [int]$StableMs) {
    if ($Started.Count -eq 0) { return }
    $timer = [Diagnostics.Stopwatch]::StartNew()
    do {
        Start-Sleep -Milliseconds ([Math]::Min(250, $StableMs))
        foreach ($service in $Started) {
            $status = Get-ServiceStatus $service.name
            if (-not $status) { throw (New-StartFailure $service.name 'staying' 1060) }
            # Another process means that it died and recovery started it again.
            if ($status.State -eq 'Stopped' -or $status.ProcessId -ne $service.processId) {
                throw (New-StartFailure $service.name 'staying' $status.ExitCode)
            }
        }
    } while ($timer.ElapsedMilliseconds -lt $StableMs)
}

# Starts each step's service in order, then what was stopped for their sake, and watches them all at once.
function Start-ServiceSet($Steps, [int]$WaitMs, [int]$StableMs) {
    $wanted = @()
    foreach ($step in $Steps) {
        $stopped = Test-ServiceStopped $step.name
        # Whoever starts it from here on, Windows' own boot included, starts it as it now is.
        if ($stopped -and $step.fingerprint) { Set-ServiceValue $step.name 'WinnodeStartedWith' $step.fingerprint }
        if ($stopped -or $step.watch) { $wanted += $step.name }
    }
    $started = @()
    foreach ($name in $wanted) { $started += @{ name = $name; processId = Start-OneService $name $WaitMs } }
    foreach ($step in $Steps) {
        $dependents = @(Get-ServiceList $step.name 'WinnodeStoppedDependents')
        Set-ServiceValue $step.name 'WinnodeStoppedDependents' $null
        for ($index = $dependents.Count - 1; $index -ge 0; $index--) {
            $name = $dependents[$index]
            if ((Get-ServiceValue $name 'Start') -notin 2, 3 -or -not (Test-ServiceStopped $name)) { continue }
            $started += @{ name = $name; processId = Start-OneService $name $WaitMs }
        }
    }
    Send-Update @{ running = $true }
    Assert-StillRunning $started $StableMs
}

function Restart-ServiceSet($Steps, [int]$WaitMs, [int]$StableMs) {
    foreach ($step in $Steps) { Stop-ServiceTree $step.name $WaitMs -ToRestart }
    Start-ServiceSet $Steps $WaitMs $StableMs
}

function Stop-ServiceSet([string[]]$Names, [int]$WaitMs) {
    foreach ($name in $Names) { Stop-ServiceTree $name $WaitMs }
}

# A deleted service stays until every program has closed its handle to it.
function Wait-ServiceGone([string]$Name, [int]$WaitMs) {
    $timer = [Diagnostics.Stopwatch]::StartNew()
    while (Get-ServiceStatus $Name) {
        if ($timer.ElapsedMilliseconds -ge $WaitMs) { return $false }
        Start-Sleep -Milliseconds 200
    }
    $true
}

function Remove-ServiceSet([string[]]$Names, [int]$WaitMs) {
    Stop-ServiceSet $Names $WaitMs
    foreach ($name in $Names) {
        Set-ServiceFirewall $name @()
        if (-not (Get-ServiceStatus $name)) { continue }
        # The key may linger, and its secrets need not.
        if (-not (Get-ServiceValue $name 'DeleteFlag')) { Set-ServiceValue $name 'Environment' $null }
        $code = Invoke-ServiceControl "delete `"$name`"" $WaitMs
        if ($code -notin 0, 1060, 1072) { throw (New-ServiceFailure 'SERVICE_CONFIG_FAILED' $name 'delete' $code) }
    }
    @{ lingering = @(foreach ($name in $Names) { if (-not (Wait-ServiceGone $name ([Math]::Min(30000, $WaitMs)))) { $name } }) }
}
