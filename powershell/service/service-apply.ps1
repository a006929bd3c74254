# Needs service-control.ps1. A step holds a whole definition and the fields that the plan found to differ.
# Running the same steps twice does no harm, so the client repeats them after a lost connection.

function Invoke-ServiceChange($Step, [string]$Verb, [int]$WaitMs) {
    $code = Invoke-ServiceControl $Step.sc.$Verb $WaitMs
    if ($code -ne 0) { throw (New-ServiceFailure 'SERVICE_CONFIG_FAILED' $Step.name $Verb $code) }
}

function New-ServiceFromStep($Step, [int]$WaitMs) {
    $timer = [Diagnostics.Stopwatch]::StartNew()
    # 1072: an earlier service of this name is still marked for deletion.
    while (($code = Invoke-ServiceControl $Step.sc.create $WaitMs) -eq 1072 -and $timer.ElapsedMilliseconds -lt $WaitMs) {
        Start-Sleep -Milliseconds 500
    }
    if ($code -eq 1072) { throw (New-ServiceFailure 'SERVICE_MARKED_FOR_DELETION' $Step.name 'create' $code) }
    if ($code -ne 0) { throw (New-ServiceFailure 'SERVICE_CONFIG_FAILED' $Step.name 'create' $code) }
}

# Local users can read a service's key. SY and BA are SYSTEM and Administrators in every language.
function Protect-ServiceKey([string]$Name) {
    $key = Get-ServiceKey $Name
    $acl = Get-Acl -Path $key
    $acl.SetSecurityDescriptorSddlForm('D:P(A;CI;KA;;;SY)(A;CI;KA;;;BA)', 'Access')
    Set-Acl -Path $key -AclObject $acl
}

# False where an earlier attempt has made the change, so that its restart is not repeated.
function Test-LaunchChange($Step) {
    $commandLine = [string](Get-ServiceValue $Step.name 'ImagePath')
    $environment = @(Get-ServiceList $Step.name 'Environment') -join "`0"
    ('commandLine' -in $Step.differs -and -not $commandLine.Equals([string]$Step.commandLine)) -or
    ('environment' -in $Step.differs -and -not $environment.Equals([string]($Step.environment -join "`0")))
}

function Set-ServiceFromStep($Step, [int]$WaitMs) {
    $name = $Step.name
    if (Get-ServiceValue $name 'DeleteFlag') { Stop-ServiceTree $name $WaitMs }
    $new = (Get-ServiceValue $name 'DeleteFlag') -or -not (Get-ServiceStatus $name)
    $differs = { param([string[]]$Fields) $new -or @($Step.differs | Where-Object { $_ -in $Fields }).Count -gt 0 }
    if (-not $new -and $Step.differs.Count -eq 0) { return }

    if ($new) {
        New-ServiceFromStep $Step $WaitMs
    } else {
        # Noted before the change, so that no interruption can lose it.
        if ((& $differs 'forced') -or (Test-LaunchChange $Step)) { Set-RestartOwed $name }
        if (& $differs 'commandLine', 'start', 'dependsOn') { Invoke-ServiceChange $Step 'config' $WaitMs }
    }
    Set-ServiceValue $name 'WinnodeFiles' ([string[]]$Step.files) 'MultiString'
    Set-ServiceValue $name 'WinnodeLogFile' $Step.logFile
    Set-ServiceValue $name 'WinnodeStartUpLog' ([string[]]$Step.startUpLog) 'MultiString'
    if (& $differs 'environment', 'keyAccess') {
        if ($Step.secret) { Protect-ServiceKey $name }
        Set-ServiceValue $name 'Environment' ([string[]]$Step.environment) 'MultiString'
    }
    if ('description' -in $Step.differs -or ($new -and $Step.described)) { Invoke-ServiceChange $Step 'description' $WaitMs }
    if (& $differs 'recovery') {
        Invoke-ServiceChange $Step 'failure' $WaitMs
        Invoke-ServiceChange $Step 'failureflag' $WaitMs
    }
    if ('firewall' -in $Step.differs) { Set-ServiceFirewall $name $Step.ports }
    # A service that something else started, just as it should be, is taken over without a restart.
    if ($Step.keepsRunning -or (Test-ServiceStopped $name) -or -not (Get-ServiceValue $name 'WinnodeStartedWith')) {
        Set-ServiceValue $name 'WinnodeStartedWith' $Step.fingerprint
    }
}

# The steps are in dependency order. All are configured before any stops, which keeps the outage short.
function Set-ServiceSet($Steps, [bool]$ConfigureOnly, [int]$WaitMs, [int]$StableMs) {
    foreach ($step in $Steps) { Set-ServiceFromStep $step $WaitMs }
    if ($ConfigureOnly) { return }
    foreach ($step in $Steps) {
        if ((Get-ServiceValue $step.name 'WinnodeStartedWith') -ne $step.fingerprint) { Stop-ServiceTree $step.name $WaitMs -ToRestart }
    }
    Start-ServiceSet $Steps $WaitMs $StableMs
}
