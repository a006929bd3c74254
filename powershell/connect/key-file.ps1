# sshd's file of administrators' keys. The first-boot script holds these functions too, each joined into one line.
# So they use no other script, a comment has a line of its own, and a line is a whole statement or ends with a brace.

function Get-KeyFilePath {
    "$env:ProgramData\ssh\administrators_authorized_keys"
}

# The accounts, other than administrators, that own the file or may do more than read it.
function Get-KeyFileWriter {
    $path = Get-KeyFilePath
    if (-not [IO.File]::Exists($path)) { return }
    $sddl = [IO.File]::GetAccessControl($path).GetSecurityDescriptorSddlForm('Owner, Access')
    $pattern = '^O:(.+?)D:|\(A;[A-Z]*;(?!(?:0x1200a9|FR|FX|GR|GXGR);)\w+;;;([^)]+)\)'
    foreach ($match in [regex]::Matches($sddl, $pattern)) {
        $account = $match.Groups[1].Value + $match.Groups[2].Value
        if ($account -cnotmatch '^(SY|BA|LA|S-1-5-21-.*-500)$') { $account }
    }
}

# The new file has its content and its ACL before one MoveFileEx puts it in place, so sshd never sees half of it.
function Write-KeyFile([byte[]]$Bytes) {
    $path = Get-KeyFilePath
    $next = "$path.next"
    [IO.File]::Delete($next)
    $stream = [IO.File]::Open($next, 'CreateNew', 'Write', 'None')
    try { $stream.Write($Bytes, 0, $Bytes.Length); $stream.Flush($true) } finally { $stream.Dispose() }
    $security = [Security.AccessControl.FileSecurity]::new()
    $security.SetSecurityDescriptorSddlForm('O:BAD:P(A;;FA;;;SY)(A;;FA;;;BA)', 'Owner, Access')
    [IO.File]::SetAccessControl($next, $security)
    if (-not ('Microsoft.VisualBasic.FileIO.FileSystem' -as [type])) { Add-Type -AssemblyName Microsoft.VisualBasic }
    # sshd holds the old file during each login, and antivirus may hold the new one.
    foreach ($attempt in 1..100) {
        try { [Microsoft.VisualBasic.FileIO.FileSystem]::MoveFile($next, $path, $true); return } catch { if ($attempt -eq 100) { throw } }
        Start-Sleep -Milliseconds 100
    }
}
