// System.IO as .NET Framework has it. Each call goes through the model's sharing modes, ACLs and free space.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using Real = System.IO;

namespace Lab.Shadows;

[Shadows("IO.FileStream")]
public sealed class FileStream : Real.FileStream
{
    static readonly HashSet<FileStream> open = new();
    readonly int handle;
    readonly bool metered;

    public FileStream(string path, FileMode mode) : this(path, mode, mode == FileMode.Append ? FileAccess.Write : FileAccess.ReadWrite) { }
    public FileStream(string path, FileMode mode, FileAccess access) : this(path, mode, access, FileShare.Read) { }
    public FileStream(string path, FileMode mode, FileAccess access, FileShare share) : this(path, mode, access, share, 4096) { }
    public FileStream(string path, FileMode mode, FileAccess access, FileShare share, int bufferSize) : this(path, mode, access, share, bufferSize, FileOptions.None) { }
    public FileStream(string path, FileMode mode, FileAccess access, FileShare share, int bufferSize, FileOptions options)
        : this(Machine.Call("file.open", new
        {
            path = Paths.Windows(path), mode = Checked(mode, access), read = access.HasFlag(FileAccess.Read), write = access.HasFlag(FileAccess.Write),
            share = (int)share, deleteOnClose = options.HasFlag(FileOptions.DeleteOnClose),
        }), mode == FileMode.Append, access, bufferSize) { }

    FileStream(object opened, bool append, FileAccess access, int bufferSize)
        : base(Machine.Field<string>(opened, "localPath"), append ? FileMode.Append : FileMode.Open, access, FileShare.ReadWrite | FileShare.Delete, bufferSize)
    {
        handle = Machine.Field<int>(opened, "id");
        metered = Machine.Field<bool>(opened, "metered");
        lock (open) open.Add(this);
    }

    static FileMode Checked(FileMode mode, FileAccess access) =>
        mode is FileMode.Open or FileMode.OpenOrCreate || (mode == FileMode.Append ? access == FileAccess.Write : access != FileAccess.Read)
            ? mode : throw new ArgumentException($"Combining FileMode: {mode} with FileAccess: {access} is invalid.");

    public override void SetLength(long length)
    {
        if (metered) Machine.Call("file.claim", new { bytes = length - Length });
        base.SetLength(length);
    }

    // A derived FileStream sends its span and asynchronous writes through this one too.
    public override void Write(byte[] buffer, int offset, int count)
    {
        if (metered) Machine.Call("file.claim", new { bytes = Position + count - Length });
        base.Write(buffer, offset, count);
    }

    protected override void Dispose(bool disposing)
    {
        base.Dispose(disposing);
        lock (open) if (open.Remove(this)) Machine.Notify("file.close", new { id = handle });
    }

    internal static void AbandonAll()
    {
        foreach (var stream in open.ToArray()) stream.Dispose();
    }
}

[Shadows("IO.File")]
public static class File
{
    static readonly Encoding utf8 = new UTF8Encoding(false);

    public static bool Exists(string path) => !string.IsNullOrEmpty(path) && !path.EndsWith('\\') && Real.File.Exists(Paths.Local(path));
    public static FileStream Open(string path, FileMode mode) => Open(path, mode, mode == FileMode.Append ? FileAccess.Write : FileAccess.ReadWrite);
    public static FileStream Open(string path, FileMode mode, FileAccess access) => Open(path, mode, access, FileShare.None);
    public static FileStream Open(string path, FileMode mode, FileAccess access, FileShare share) => new(path, mode, access, share);
    public static FileStream OpenRead(string path) => Open(path, FileMode.Open, FileAccess.Read, FileShare.Read);
    public static FileStream OpenWrite(string path) => Open(path, FileMode.OpenOrCreate, FileAccess.Write);
    public static StreamReader OpenText(string path) => new(OpenRead(path));
    public static FileStream Create(string path) => Open(path, FileMode.Create);
    public static FileStream Create(string path, int bufferSize) => Create(path);

    public static byte[] ReadAllBytes(string path)
    {
        using var stream = OpenRead(path);
        var bytes = new byte[stream.Length];
        stream.ReadExactly(bytes);
        return bytes;
    }

    public static string ReadAllText(string path) => ReadAllText(path, utf8);
    public static string ReadAllText(string path, Encoding encoding)
    {
        using var reader = new StreamReader(OpenRead(path), encoding);
        return reader.ReadToEnd();
    }

    public static string[] ReadAllLines(string path)
    {
        using var held = OpenRead(path);
        return Real.File.ReadAllLines(held.Name);
    }

    public static void WriteAllBytes(string path, byte[] bytes) => Write(path, FileMode.Create, bytes);
    public static void WriteAllText(string path, string text) => WriteAllText(path, text, utf8);
    public static void WriteAllText(string path, string text, Encoding encoding) => WriteAllBytes(path, [.. encoding.GetPreamble(), .. encoding.GetBytes(text ?? "")]);
    public static void WriteAllLines(string path, string[] lines) => WriteAllText(path, string.Concat(lines.Select(line => line + "\r\n")));
    public static void AppendAllText(string path, string text) => Write(path, FileMode.Append, utf8.GetBytes(text));

    static void Write(string path, FileMode mode, byte[] bytes)
    {
        using var stream = Open(path, mode, FileAccess.Write, FileShare.Read);
        stream.Write(bytes, 0, bytes.Length);
    }

    public static void Copy(string source, string destination) => Copy(source, destination, false);
    public static void Copy(string source, string destination, bool overwrite)
    {
        using var from = OpenRead(source);
        using var to = Open(destination, overwrite ? FileMode.Create : FileMode.CreateNew, FileAccess.Write);
        from.CopyTo(to);
    }

    public static void Delete(string path) => Machine.Call("file.delete", new { path = Paths.Windows(path) });
    public static void Move(string source, string destination)
    {
        if (!Exists(source)) throw new FileNotFoundException($"Could not find file '{Paths.Windows(source)}'.");
        Machine.Call("file.move", new { from = Paths.Windows(source), to = Paths.Windows(destination) });
    }

    public static void Replace(string source, string destination, string backup, bool ignoreMetadataErrors) => Replace(source, destination, backup);
    public static void Replace(string source, string destination, string backup)
    {
        if (backup == "") throw new ArgumentException("The path is not of a legal form.");
        Machine.Call("file.replace", new { from = Paths.Windows(source), to = Paths.Windows(destination), backup = Paths.Windows(backup) });
    }

    public static FileAttributes GetAttributes(string path)
    {
        var attributes = Real.File.GetAttributes(Paths.Local(path)) & ~(FileAttributes.Hidden | FileAttributes.Normal | FileAttributes.ReadOnly);
        // Windows describes a link itself, so one whose target is gone still has attributes.
        if (!attributes.HasFlag(FileAttributes.ReparsePoint) && !Real.File.GetUnixFileMode(Paths.Local(path)).HasFlag(UnixFileMode.UserWrite)) attributes |= FileAttributes.ReadOnly;
        return attributes.HasFlag(FileAttributes.Directory) ? attributes : attributes | FileAttributes.Archive;
    }

    public static void SetAttributes(string path, FileAttributes attributes) => Real.File.SetAttributes(Paths.Local(path), attributes);
    public static DateTime GetLastWriteTime(string path) => Real.File.GetLastWriteTime(Paths.Local(path));
    public static DateTime GetLastWriteTimeUtc(string path) => Real.File.GetLastWriteTimeUtc(Paths.Local(path));
    public static void SetLastWriteTimeUtc(string path, DateTime time) => Real.File.SetLastWriteTimeUtc(Paths.Local(path), time);
    public static SecurityDescriptor GetAccessControl(string path) => SecurityDescriptor.Read(Paths.Windows(path));
    public static void SetAccessControl(string path, SecurityDescriptor security) => security.Write(Paths.Windows(path), false);
}

[Shadows("IO.Directory")]
public static class Directory
{
    static EnumerationOptions Options(SearchOption depth) => new()
    {
        MatchCasing = MatchCasing.CaseInsensitive, MatchType = MatchType.Win32, AttributesToSkip = 0,
        RecurseSubdirectories = depth == SearchOption.AllDirectories,
    };

    static string[] List(Func<string, string, EnumerationOptions, string[]> list, string path, string pattern, SearchOption depth)
    {
        Machine.Call("folder.read", new { path = Paths.Windows(path) });
        return list(Paths.Local(path), pattern, Options(depth)).Order(StringComparer.OrdinalIgnoreCase)
            .Select(entry => Paths.IsReal(path) ? entry : Paths.Windows(entry)).ToArray();
    }

    /// Where File's methods throw UnauthorizedAccessException, these throw an IOException.
    static void Call(string name, object arguments, int deniedResult)
    {
        try { Machine.Call(name, arguments); }
        catch (UnauthorizedAccessException denied) { throw new IOException(denied.Message, deniedResult); }
    }

    public static bool Exists(string path) => !string.IsNullOrEmpty(path) && Real.Directory.Exists(Paths.Local(path));
    public static DirectoryInfo CreateDirectory(string path) => CreateDirectory(path, null);
    public static DirectoryInfo CreateDirectory(string path, SecurityDescriptor security)
    {
        if (Exists(path)) return new(Paths.Local(path));
        // The folders on the way get the same ACL.
        if (security != null && Path.GetDirectoryName(path.TrimEnd('\\', '/')) is { Length: > 0 } parent) CreateDirectory(parent, security);
        Machine.Call("folder.create", new { path = Paths.Windows(path) });
        security?.Write(Paths.Windows(path), false);
        return new(Paths.Local(path));
    }

    public static void Delete(string path) => Delete(path, false);
    public static void Delete(string path, bool recursive) => Call("folder.delete", new { path = Paths.Windows(path), recursive }, new IOException().HResult);
    public static void Move(string source, string destination)
    {
        if (Paths.Local(source).Equals(Paths.Local(destination), StringComparison.OrdinalIgnoreCase)) throw new IOException("Source and destination path must be different.");
        Call("file.move", new { from = Paths.Windows(source), to = Paths.Windows(destination) }, unchecked((int)0x80070005));
    }

    public static string[] GetFiles(string path, string pattern = "*", SearchOption depth = default) => List(Real.Directory.GetFiles, path, pattern, depth);
    public static string[] GetDirectories(string path, string pattern = "*", SearchOption depth = default) => List(Real.Directory.GetDirectories, path, pattern, depth);
    public static string[] GetFileSystemEntries(string path, string pattern = "*", SearchOption depth = default) => List(Real.Directory.GetFileSystemEntries, path, pattern, depth);
    public static IEnumerable<string> EnumerateFiles(string path, string pattern = "*", SearchOption depth = default) => GetFiles(path, pattern, depth).Select(entry => entry);
    public static IEnumerable<string> EnumerateDirectories(string path, string pattern = "*", SearchOption depth = default) => GetDirectories(path, pattern, depth).Select(entry => entry);
    public static IEnumerable<string> EnumerateFileSystemEntries(string path, string pattern = "*", SearchOption depth = default) => GetFileSystemEntries(path, pattern, depth).Select(entry => entry);
    public static DateTime GetLastWriteTimeUtc(string path) => File.GetLastWriteTimeUtc(path);
    public static SecurityDescriptor GetAccessControl(string path) => File.GetAccessControl(path);
    public static void SetAccessControl(string path, SecurityDescriptor security) => File.SetAccessControl(path, security);
}

[Shadows("Microsoft.VisualBasic.FileIO.FileSystem")]
public static class FileSystem
{
    /// With `overwrite` this is one MoveFileEx, and the new file keeps its own ACL.
    public static void MoveFile(string source, string destination, bool overwrite) =>
        Machine.Call("file.move", new { from = Paths.Windows(source), to = Paths.Windows(destination), overwrite });
}

[Shadows("IO.DriveInfo")]
public sealed class DriveInfo(string name)
{
    public string Name => name[..1].ToUpperInvariant() + ":\\";
    public long AvailableFreeSpace => Name == "C:\\" ? Convert.ToInt64(Machine.Call("drive.freeSpace")) : throw new DriveNotFoundException($"Could not find the drive '{Name}'.");
}
