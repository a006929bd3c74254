# Owners and ACLs, as SDDL: its names for accounts (SY, BA, BU) are the same in every language. Needs files.ps1.

function Get-WantedEntry([string]$Access) {
    '(A;OICI;FA;;;SY)'
    '(A;OICI;FA;;;BA)'
    if ($Access -notin 'private', 'store') { '(A;OICI;0x1200a9;;;BU)' }
    if ($Access -ne 'volumes') { return }
    # ContainerUser may modify. The host has no name for that SID.
    '(A;OICI;0x1301bf;;;S-1-5-93-2-2)'
    # A container's other accounts, such as IIS's, are only Users. As under C:\, they may add to the folders
    # below this one, and control what they added.
    '(A;CIIO;DCLC;;;BU)'
    '(A;OICIIO;GA;;;CO)'
}

function Get-PathSecurity([string]$Native, [string]$Kind) {
    try {
        if ($Kind -eq 'folder') { $security = [IO.Directory]::GetAccessControl($Native) }
        else { $security = [IO.File]::GetAccessControl($Native) }
        $sddl = $security.GetSecurityDescriptorSddlForm('Owner, Access')
    } catch {
        # Whoever made it may have locked administrators out.
        if ((Get-Win32Error $_) -ne 5) { throw }
        $sddl = ''
    }
    @{
        trustedOwner = $sddl -cmatch '^O:(BA|SY)(D:|$)'
        inherits = $sddl -cnotmatch 'D:P'
        entries = @(foreach ($match in [regex]::Matches($sddl, '\([^()]*\)')) { $match.Value })
    }
}

function New-PathSecurity([string]$Kind, [string]$Sddl, [string]$Sections) {
    if ($Kind -eq 'folder') { $security = [Security.AccessControl.DirectorySecurity]::new() }
    else { $security = [Security.AccessControl.FileSecurity]::new() }
    $security.SetSecurityDescriptorSddlForm($Sddl, $Sections)
    $security
}

# The owner goes first and alone: an administrator may always take that, and with it the right to set the ACL.
# The default is no entries of its own, so that it has exactly what its folder hands down.
function Set-PathSecurity([string]$Native, [string]$Kind, [string]$Dacl = 'D:') {
    foreach ($security in (New-PathSecurity $Kind 'O:BA' 'Owner'), (New-PathSecurity $Kind $Dacl 'Access')) {
        if ($Kind -eq 'folder') { [IO.Directory]::SetAccessControl($Native, $security) }
        else { [IO.File]::SetAccessControl($Native, $security) }
    }
}

# Whether something inside a restricted folder gives an ordinary user more than the folder means to.
function Test-Exposed($Security, [string]$Access) {
    if (-not $Security.trustedOwner -or $Security.entries.Count -eq 0) { return $true }
    foreach ($entry in $Security.entries) {
        if ($entry -cmatch '^\(A;[A-Z]*;\w+;;;(SY|BA)\)$') { continue }
        if ($Access -ne 'private' -and $entry -cmatch '^\(A;[A-Z]*;(0x1200a9|FR|FX|GR|GXGR);') { continue }
        if ($Access -eq 'volumes' -and $entry.EndsWith(';S-1-5-93-2-2)')) { continue }
        return $true
    }
    $false
}

function Get-FolderProblem($Folder) {
    $native = Resolve-NativePath $Folder.path
    $kind = Get-PathKind $native
    if ($kind -eq 'missing') { return 'missing' }
    if ($kind -eq 'link' -and $Folder.guarded) { return 'junction' }
    if (-not [IO.Directory]::Exists($native)) { return 'not-a-folder' }
    if ($Folder.access -eq 'inherited') { return }
    $security = Get-PathSecurity $native 'folder'
    if (-not $security.trustedOwner) { 'owner' }
    $wanted = @(Get-WantedEntry $Folder.access)
    $absent = @($wanted | Where-Object { $_ -notin $security.entries })
    if ($security.inherits -or $absent.Count -gt 0 -or $security.entries.Count -ne $wanted.Count) { 'acl' }
}

# A subfolder that an administrator or a service made, and that holds none of our files, may be a container's
# volume. It is entered only in a private folder, and there only if the layout does not name it.
function Reset-FolderContent([string]$Path, [string]$Access, [hashtable]$Layout) {
    foreach ($child in @(Get-ChildPath $Path)) {
        $native = Resolve-NativePath $child
        $kind = Get-PathKind $native
        $listed = $Layout[$child]
        if ($kind -eq 'link' -and $child -match $CompanionPattern) { Remove-Entry $child }
        if ($kind -in 'link', 'missing' -or ($listed -and $listed.access -ne 'inherited')) { continue }
        $security = Get-PathSecurity $native $kind
        $ours = if ($listed) { $listed.holdsFiles } else { $Access -eq 'private' }
        if ($kind -eq 'folder' -and $security.trustedOwner -and -not $ours) { continue }
        if (Test-Exposed $security $Access) { Set-PathSecurity $native $kind }
        if ($kind -eq 'folder') { Reset-FolderContent $child $Access $Layout }
        # A rollback would put a planted "previous copy" in place of the real file.
        elseif (-not $security.trustedOwner -and $child -match $CompanionPattern) { Remove-Entry $child }
    }
}

# The files of image layers have ACLs of their own that must stay, so what a user planted is refused, not reset.
function Assert-StoreTrusted([string]$Path) {
    foreach ($child in @(Get-ChildPath $Path)) {
        $native = Resolve-NativePath $child
        $kind = Get-PathKind $native
        if ($kind -eq 'link' -or -not (Get-PathSecurity $native $kind).trustedOwner) {
            throw (New-Failure 'UNSAFE_FOLDER' "$child is a link, or belongs to an ordinary user.")
        }
    }
}

function Protect-Folder($Folder, [hashtable]$Layout) {
    $native = Resolve-NativePath $Folder.path
    $dacl = 'D:P' + ((Get-WantedEntry $Folder.access) -join '')
    if ($Folder.access -eq 'volumes') { Set-PathSecurity $native 'folder' $dacl; return }
    # The folder is shut first, so that nothing is planted behind the walk. One harmless extra entry (LocalService
    # may read this ACL) keeps it wrong until the walk is over, so that an interrupted walk is made again.
    Set-PathSecurity $native 'folder' "$dacl(A;;RC;;;LS)"
    if ($Folder.access -eq 'store') { Assert-StoreTrusted $Folder.path }
    else { Reset-FolderContent $Folder.path $Folder.access $Layout }
    Set-PathSecurity $native 'folder' $dacl
}

function New-LayoutFolder($Folder) {
    $native = Resolve-NativePath $Folder.path
    if ($Folder.access -eq 'inherited') { [void][IO.Directory]::CreateDirectory($native); return }
    $sddl = 'O:BAD:P' + ((Get-WantedEntry $Folder.access) -join '')
    [void][IO.Directory]::CreateDirectory($native, (New-PathSecurity 'folder' $sddl 'Owner, Access'))
}

# Parents come before their children. Returns whether any folder had to be taken over.
function Set-FolderLayout([object[]]$Folders) {
    $layout = New-PathTable
    foreach ($folder in $Folders) { $layout[$folder.path] = $folder }
    $tookOver = $false
    foreach ($folder in $Folders) {
        # Checked after it is made, since somebody else may have made it a moment sooner.
        if ((Get-PathKind (Resolve-NativePath $folder.path)) -eq 'missing') { New-LayoutFolder $folder }
        $problems = @(Get-FolderProblem $folder)
        if ($problems -contains 'owner' -or $problems -contains 'acl') {
            Protect-Folder $folder $layout
            $tookOver = $true
            # Until a moment ago its owner could have made it a junction.
            $problems = @(Get-FolderProblem $folder)
        }
        if ($problems -contains 'junction') {
            throw (New-Failure 'UNSAFE_FOLDER' "$($folder.path) is a junction or a link.")
        }
        if ($problems -contains 'not-a-folder') {
            throw (New-Failure 'PATH_OCCUPIED' "$($folder.path) is a file, where a folder should be.")
        }
    }
    $tookOver
}
