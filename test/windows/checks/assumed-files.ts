import type { Section } from '../check.js';
import { assume, type Assumption } from '../probe.js';

const assumptions: Assumption[] = [
  {
    name: 'an unshared file refuses opening, deleting and moving with 32',
    script: `$path = New-ScratchFile held
      $held = [IO.File]::Open($path, 'Open', 'Read', 'None')
      Get-Refusal { [IO.File]::ReadAllText($path) }
      Get-Refusal { [IO.File]::Delete($path) }
      Get-Refusal { [IO.File]::Move($path, "$path-moved") }
      $held.Dispose()`,
    expected: '32 32 32',
  },
  {
    name: 'a name in another case is taken: 80 to create, 183 to move',
    script: `$null = New-ScratchFile taken
      Get-Refusal { [IO.File]::Open((Get-ScratchPath TAKEN), 'CreateNew', 'Write', 'None') }
      Get-Refusal { [IO.File]::Move((New-ScratchFile other), (Get-ScratchPath TAKEN)) }`,
    expected: '80 183',
  },
  {
    name: 'deleting gives 5 for a read-only file, and 145 for a folder with content',
    script: `$path = New-ScratchFile readonly
      [IO.File]::SetAttributes($path, 'ReadOnly')
      Get-Refusal { [IO.File]::Delete($path) }
      Get-Refusal { [IO.Directory]::Delete((Resolve-NativePath $Folder)) }`,
    expected: '5 145',
  },
  {
    name: "Visual Basic's MoveFile replaces a file, but not one that is open",
    script: `$target = New-ScratchFile target
      Move-FileOver (New-ScratchFile first) $target
      $held = [IO.File]::Open($target, 'Open', 'Read', 'Read')
      Test-Throws { Move-FileOver (New-ScratchFile second) $target }
      $held.Dispose()
      [IO.File]::ReadAllText($target)`,
    expected: 'True first',
  },
  {
    name: 'File.Replace takes NullString for no backup',
    script: `$target = New-ScratchFile replaced
      [IO.File]::Replace((New-ScratchFile replacement), $target, [NullString]::Value)
      [IO.File]::ReadAllText($target)`,
    expected: 'replacement',
  },
  {
    name: 'a junction reads as a link, and removing it spares its target',
    script: String.raw`$null = [IO.Directory]::CreateDirectory((Get-ScratchPath real))
      $kept = New-ScratchFile real\kept
      $null = New-Item -ItemType Junction -Path "$Folder\link" -Value "$Folder\real"
      Get-PathKind (Get-ScratchPath link)
      Remove-Entry "$Folder\link"
      [IO.File]::Exists($kept)`,
    expected: 'link True',
  },
  {
    name: 'users may add files to a new folder in C:\\, which Administrators own',
    script: `(Get-Acl -Path $Folder).Sddl`,
    expected: /^O:BA.*\(A;CIID;(DC|LC|DCLC);;;BU\)/,
  },
  {
    name: "an empty, unprotected ACL leaves a file with its folder's entries",
    script: String.raw`New-LayoutFolder @{ path = "$Folder\inherits"; access = 'private' }
      $path = New-ScratchFile inherits\file
      Set-PathSecurity $path file 'D:P(A;;FA;;;WD)'
      (Get-PathSecurity $path file).entries
      Set-PathSecurity $path file
      (Get-PathSecurity $path file).entries | Sort-Object`,
    expected: '(A;;FA;;;WD) (A;ID;FA;;;BA) (A;ID;FA;;;SY)',
  },
  {
    name: 'the ACL for volumes reads back as it was set, and lets users add files only further down',
    script: String.raw`$volumes = @{ path = "$Folder\pods"; access = 'volumes' }
      New-LayoutFolder $volumes
      @(Get-FolderProblem $volumes).Count
      $null = [IO.Directory]::CreateDirectory((Get-ScratchPath pods\pod\volume))
      '(A;CIID;DCLC;;;BU)' -in (Get-PathSecurity (Get-ScratchPath pods\pod\volume) folder).entries`,
    expected: '0 True',
  },
  {
    name: 'a log that is open as Go opens it cannot be renamed, but can be copied and emptied',
    script: `$path = New-ScratchFile open.log
      $held = [IO.File]::Open($path, 'Append', 'Write', 'ReadWrite')
      Get-Refusal { [IO.File]::Move($path, "$path-moved") }
      Limit-LogFile $path 8
      $held.Dispose()
      [IO.File]::ReadAllText($path).Length, [IO.File]::ReadAllText((Get-ScratchPath open.1.log))`,
    expected: '32 0 open.log',
  },
  {
    name: 'a program that only appends goes on at the start of an emptied file',
    genuineOnly: true,
    script: `$path = New-ScratchFile append.log
      $held = [IO.FileStream]::new($path, [IO.FileMode]::Open, [Security.AccessControl.FileSystemRights]::AppendData, [IO.FileShare]::ReadWrite, 1, [IO.FileOptions]::None)
      $held.WriteByte(97); $held.Flush()
      Limit-LogFile $path 8
      $held.WriteByte(98); $held.Dispose()
      [IO.File]::ReadAllText($path)`,
    expected: 'b',
  },
  {
    name: 'an administrator can take over a folder that shuts administrators out',
    script: String.raw`$path = Get-ScratchPath shut
      $null = [IO.Directory]::CreateDirectory($path)
      [IO.Directory]::SetAccessControl($path, (New-PathSecurity folder 'O:LSD:P(A;;FA;;;LS)' 'Owner, Access'))
      Get-FolderProblem @{ path = "$Folder\shut"; access = 'private' }
      Set-PathSecurity $path folder
      (Get-PathSecurity $path folder).trustedOwner`,
    expected: 'owner acl True',
  },
];

export const fileAssumptions: Section = {
  title: 'What the lab assumes of files and ACLs',
  batched: true,
  checks: assumptions.map(assume),
};
