// PowerShell's own file cmdlets, made to ignore case and to go through the model before they touch the drive.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Management.Automation;
using System.Text;
using System.Text.RegularExpressions;
using Microsoft.PowerShell.Commands;

namespace Lab;

static class Items
{
    public static void MatchCase(string[] paths)
    {
        for (var index = 0; index < paths?.Length; index++) paths[index] = Paths.MatchCase(paths[index]);
    }

    public static string Real(PSCmdlet cmdlet, string path) =>
        cmdlet.SessionState.Path.GetUnresolvedProviderPathFromPSPath(Paths.MatchCase(path), out var provider, out _) is var real
        && provider.Name == "FileSystem" ? real : null;

    /// Runs the action on each real path that the parameter names. False if the paths are another provider's.
    public static bool ForFiles(PSCmdlet cmdlet, string[] paths, Action<string> action, bool wildcards = true)
    {
        MatchCase(paths);
        if (paths == null || paths.Any(path => Real(cmdlet, path) == null)) return false;
        wildcards &= !cmdlet.MyInvocation.BoundParameters.ContainsKey("LiteralPath");
        foreach (var path in paths)
            foreach (var real in wildcards && WildcardPattern.ContainsWildcardCharacters(path)
                ? cmdlet.GetResolvedProviderPathFromPSPath(path, out _) : (IEnumerable<string>)[Real(cmdlet, path)])
                try { action(Paths.Local(real)); }
                catch (Exception error) when (error is IOException or UnauthorizedAccessException or ItemNotFoundException or ArgumentException)
                {
                    var category = error is ItemNotFoundException ? ErrorCategory.ObjectNotFound : ErrorCategory.WriteError;
                    cmdlet.WriteError(new ErrorRecord(error, error.GetType().Name, category, Paths.Windows(real)));
                }
        return true;
    }

    /// Opens each file as the cmdlet is about to, so that a refusal of the model becomes the cmdlet's error.
    public static bool CanOpen(PSCmdlet cmdlet, string[] paths, FileAccess access, FileShare share)
    {
        var refused = 0;
        ForFiles(cmdlet, paths, path =>
        {
            if (access == FileAccess.Read && !File.Exists(path)) return;
            refused++;
            Shadows.File.Open(path, access == FileAccess.Read ? FileMode.Open : FileMode.OpenOrCreate, access, share).Dispose();
            refused--;
        });
        return refused == 0;
    }

    public static void Require(string path)
    {
        if (!Path.Exists(path)) throw new ItemNotFoundException($"Cannot find path '{Paths.Windows(path)}' because it does not exist.");
    }

    public static void Move(string path, string target)
    {
        if (Directory.Exists(path)) Shadows.Directory.Move(path, target);
        else Shadows.File.Move(path, target);
    }

    /// 5.1's UTF8 writes a BOM.
    public static Encoding WithBom(Encoding encoding) => encoding is UTF8Encoding ? new UTF8Encoding(true) : encoding;

    public static string Into(string destination, string source) =>
        Shadows.Directory.Exists(destination) ? destination + "/" + Path.GetFileName(source) : destination;

    public static bool IsWindows(string path) => Regex.IsMatch(path, @"^[A-Za-z]+:(?!:)|\\") && !path.StartsWith('/');
}

// Linux hides a name that begins with a dot, and Windows does not: hence Force.
[Cmdlet("Get", "Item", DefaultParameterSetName = "Path")]
public class GetItem : GetItemCommand
{
    protected override void ProcessRecord() { Items.MatchCase(Path); Force = true; base.ProcessRecord(); }
}

[Cmdlet("Get", "ChildItem", DefaultParameterSetName = "Items")]
public class GetChildItem : GetChildItemCommand
{
    protected override void ProcessRecord() { Items.MatchCase(Path); Force = true; base.ProcessRecord(); }
}

[Cmdlet("Test", "Path", DefaultParameterSetName = "Path")]
public class TestPath : TestPathCommand
{
    protected override void ProcessRecord() { Items.MatchCase(Path); base.ProcessRecord(); }
}

[Cmdlet("Get", "Content", DefaultParameterSetName = "Path")]
public class GetContent : GetContentCommand
{
    protected override void ProcessRecord() { if (Items.CanOpen(this, Path, FileAccess.Read, FileShare.ReadWrite)) base.ProcessRecord(); }
}

[Cmdlet("Get", "FileHash", DefaultParameterSetName = "Path")]
public class GetFileHash : GetFileHashCommand
{
    protected override void ProcessRecord() { if (Items.CanOpen(this, Path, FileAccess.Read, FileShare.Read)) base.ProcessRecord(); }
}

[Cmdlet("Set", "Content", DefaultParameterSetName = "Path", SupportsShouldProcess = true)]
public class SetContent : SetContentCommand
{
    bool allowed;
    protected override void BeginProcessing()
    {
        if (RetrievedDynamicParameters is FileSystemContentWriterDynamicParameters given && given.WasStreamTypeSpecified) given.Encoding = Items.WithBom(given.Encoding);
        if (allowed = Items.CanOpen(this, Path, FileAccess.Write, FileShare.Read)) base.BeginProcessing();
    }

    protected override void ProcessRecord() { if (allowed) base.ProcessRecord(); }
}

[Cmdlet("Out", "File", DefaultParameterSetName = "ByPath", SupportsShouldProcess = true)]
public class OutFile : OutFileCommand
{
    protected override void BeginProcessing()
    {
        Encoding = Items.WithBom(Encoding);
        if (Items.Real(this, FilePath) is string real && !NoClobber)
        {
            Shadows.File.Open(real, FileMode.OpenOrCreate, FileAccess.Write, FileShare.Read).Dispose();
            LiteralPath = Paths.Local(real);
        }
        base.BeginProcessing();
    }
}

[Cmdlet("New", "Item", DefaultParameterSetName = "pathSet", SupportsShouldProcess = true)]
public class NewItem : NewItemCommand
{
    protected override void ProcessRecord()
    {
        if (!Items.ForFiles(this, Path ?? ["."], path => Create(Name == null ? path : path + "/" + Name), wildcards: false)) base.ProcessRecord();
    }

    void Create(string path)
    {
        var type = ItemType?.ToLowerInvariant() ?? "file";
        if (type is "junction" or "symboliclink")
            Machine.Call("folder.link", new { path = Paths.Windows(path), target = Paths.Windows(Value.ToString()) });
        else if (!Force && System.IO.Path.Exists(path))
            throw new IOException($"An item with the specified name {Paths.Windows(path)} already exists.");
        else if ("directory".StartsWith(type)) Shadows.Directory.CreateDirectory(path);
        else
        {
            if (Force) Shadows.Directory.CreateDirectory(System.IO.Path.GetDirectoryName(path));
            Shadows.File.WriteAllText(path, Value?.ToString());
        }
        WriteObject(InvokeProvider.Item.Get([Paths.Local(path)], true, true), true);
    }
}

[Cmdlet("Remove", "Item", DefaultParameterSetName = "Path", SupportsShouldProcess = true)]
public class RemoveItem : RemoveItemCommand
{
    protected override void ProcessRecord() { if (!Items.ForFiles(this, Path, Remove)) base.ProcessRecord(); }

    void Remove(string path)
    {
        Items.Require(path);
        if (Directory.Exists(path)) { Shadows.Directory.Delete(path, Recurse); return; }
        if (Force) File.SetAttributes(path, FileAttributes.Normal);
        Shadows.File.Delete(path);
    }
}

[Cmdlet("Move", "Item", DefaultParameterSetName = "Path", SupportsShouldProcess = true)]
public class MoveItem : MoveItemCommand
{
    protected override void ProcessRecord() { if (!Items.ForFiles(this, Path, Move)) base.ProcessRecord(); }

    void Move(string path)
    {
        Items.Require(path);
        var target = Items.Into(Items.Real(this, Destination), path);
        // 5.1 has no atomic replacement: it deletes the target and then moves.
        if (Force && Shadows.File.Exists(target) && Paths.Local(target) != path) Shadows.File.Delete(target);
        Items.Move(path, target);
    }
}

[Cmdlet("Rename", "Item", DefaultParameterSetName = "ByPath", SupportsShouldProcess = true)]
public class RenameItem : RenameItemCommand
{
    protected override void ProcessRecord() { if (!Items.ForFiles(this, [Path], Rename)) base.ProcessRecord(); }

    void Rename(string path)
    {
        Items.Require(path);
        Items.Move(path, System.IO.Path.GetDirectoryName(path) + "/" + Shadows.Path.GetFileName(NewName));
    }
}

[Cmdlet("Copy", "Item", DefaultParameterSetName = "Path", SupportsShouldProcess = true)]
public class CopyItem : CopyItemCommand
{
    protected override void ProcessRecord()
    {
        if (!Items.ForFiles(this, Path, path => Copy(path, Items.Into(Items.Real(this, Destination), path)))) base.ProcessRecord();
    }

    void Copy(string path, string target)
    {
        Items.Require(path);
        if (File.Exists(path)) { Shadows.File.Copy(path, target, true); return; }
        Shadows.Directory.CreateDirectory(target);
        if (Recurse) foreach (var child in Directory.GetFileSystemEntries(path)) Copy(child, Items.Into(target, child));
    }
}

// Two parts only, as in 5.1.
[Cmdlet("Join", "Path")]
public class JoinPath : PSCmdlet
{
    [Parameter(Position = 0, Mandatory = true, ValueFromPipeline = true)] public string[] Path { get; set; }
    [Parameter(Position = 1, Mandatory = true), AllowEmptyString] public string ChildPath { get; set; }

    protected override void ProcessRecord()
    {
        foreach (var parent in Path)
        {
            var joined = parent.TrimEnd('\\', '/') + "/" + ChildPath.TrimStart('\\', '/');
            WriteObject(Paths.IsReal(parent) ? joined.Replace('\\', '/') : joined.Replace('/', '\\'));
        }
    }
}

[Cmdlet("Split", "Path", DefaultParameterSetName = "ParentSet")]
public class SplitPath : SplitPathCommand
{
    protected override void ProcessRecord()
    {
        if (Qualifier || NoQualifier || IsAbsolute || !Path.All(path => Items.IsWindows(path) || Paths.IsReal(path))) base.ProcessRecord();
        else foreach (var path in Path.Select(path => path.TrimEnd('\\', '/')))
            WriteObject(Leaf ? Shadows.Path.GetFileName(path) : Shadows.Path.GetDirectoryName(path) ?? "");
    }
}
