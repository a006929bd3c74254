# Reads the state of files and folders, and changes nothing. Needs files.ps1 and acl.ps1.

function Get-FileState($File, [int]$MaxTextBytes) {
    $native = Resolve-NativePath $File.path
    $state = @{ kind = Get-PathKind $native; exposed = $false }
    if ($state.kind -ne 'file') { return $state }
    if ($File.access -ne 'inherited') { $state.exposed = Test-Exposed (Get-PathSecurity $native 'file') $File.access }
    try {
        $stream = Open-FileToRead $File.path
    } catch {
        # With no hash it counts as different, and is replaced once its folder has been taken over.
        if ((Get-Win32Error $_) -eq 5) { return $state }
        throw
    }
    try {
        $state.size = $stream.Length
        $state.sha256 = Get-StreamHash $stream
        if ($File.readText -and $state.size -le $MaxTextBytes) {
            $stream.Position = 0
            $state.base64 = [Convert]::ToBase64String([IO.BinaryReader]::new($stream).ReadBytes($MaxTextBytes))
        }
    } finally {
        $stream.Dispose()
    }
    $state
}

function Get-FilesState([object[]]$Files, [object[]]$Folders, [int]$MaxTextBytes) {
    @{
        files = @(foreach ($file in $Files) { Get-FileState $file $MaxTextBytes })
        folders = @(foreach ($folder in $Folders) { @{ problems = @(Get-FolderProblem $folder) } })
        companions = @(Get-CompanionNear @(foreach ($file in $Files) { $file.path }))
        uploadFolder = [IO.Directory]::Exists([IO.Path]::Combine($WorkFolder, 'upload'))
    }
}
