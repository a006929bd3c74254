// HKLM: as a real provider, over the registry that the model keeps.
using System;
using System.Collections.ObjectModel;
using System.Linq;
using System.Management.Automation;
using System.Management.Automation.Provider;
using System.Text.RegularExpressions;
using Microsoft.Win32;

namespace Lab;

public sealed class RegistryKey(string key, bool writable = true) : IDisposable
{
    bool closed;

    internal static string Normalize(string path) =>
        Regex.Replace(path.Replace('/', '\\'), @"^\\*(HKEY_LOCAL_MACHINE|HKLM:)", "", RegexOptions.IgnoreCase).Trim('\\');

    string Readable => closed ? throw new ObjectDisposedException(Name, "Cannot access a closed registry key.") : key;
    string Writable => writable ? Readable : throw new UnauthorizedAccessException("Cannot write to the registry key.");
    object Read() => Machine.Call("registry.read", new { key = Readable });
    object[] Values => Read() is object read ? Machine.Field<object[]>(read, "values") : [];
    object Find(string name) => Values.FirstOrDefault(value => Machine.Field<string>(value, "name").Equals(name, StringComparison.OrdinalIgnoreCase));

    internal bool Exists => Read() != null;
    public string Name => (@"HKEY_LOCAL_MACHINE\" + key).TrimEnd('\\');
    public string[] Property => GetValueNames();
    public string[] GetValueNames() => Values.Select(value => Machine.Field<string>(value, "name")).ToArray();
    public string[] GetSubKeyNames() => Machine.Field<object[]>(Read(), "children").Cast<string>().ToArray();
    public RegistryKey OpenSubKey(string name, bool writable = false) => new RegistryKey(Normalize(Readable + "\\" + name), writable) is { Exists: true } child ? child : null;
    public RegistryKey CreateSubKey(string name) => CreateSubKey(name, true, RegistryOptions.None);
    public RegistryKey CreateSubKey(string name, RegistryKeyPermissionCheck check, RegistryOptions options) => CreateSubKey(name, check != RegistryKeyPermissionCheck.ReadSubTree, options);
    public RegistryKey CreateSubKey(string name, bool writable, RegistryOptions options)
    {
        Machine.Call("registry.createKey", new { key = Normalize(Writable + "\\" + name), isVolatile = options == RegistryOptions.Volatile });
        return OpenSubKey(name, writable);
    }

    public RegistryValueKind GetValueKind(string name) =>
        Enum.Parse<RegistryValueKind>(Machine.Field<string>(Find(name) ?? throw new System.IO.IOException("The specified registry key does not exist."), "kind"));

    public object GetValue(string name, object defaultValue = null, RegistryValueOptions options = RegistryValueOptions.None) =>
        Find(name) is object value ? Decode(value, options) : defaultValue;

    internal PSObject ToProperties()
    {
        var properties = new PSObject();
        foreach (var value in Values) properties.Properties.Add(new PSNoteProperty(Machine.Field<string>(value, "name"), Decode(value, RegistryValueOptions.None)));
        return properties;
    }

    static object Decode(object value, RegistryValueOptions options)
    {
        var data = Machine.Field<object>(value, "data");
        return Machine.Field<string>(value, "kind") switch
        {
            "DWord" => unchecked((int)Convert.ToInt64(data)),
            "QWord" => (object)Convert.ToInt64(data),
            "MultiString" => ((object[])data).Cast<string>().ToArray(),
            "ExpandString" when options == RegistryValueOptions.None => Shadows.Environment.ExpandEnvironmentVariables((string)data),
            _ => data,
        };
    }

    /// .NET converts nothing, so PowerShell's usual object[] is no multi-string.
    public void SetValue(string name, object value, RegistryValueKind kind = RegistryValueKind.Unknown)
    {
        if (value is PSObject wrapped) value = wrapped.BaseObject;
        ArgumentNullException.ThrowIfNull(value);
        var fits = kind switch
        {
            RegistryValueKind.MultiString => value is string[],
            RegistryValueKind.Binary => value is byte[],
            RegistryValueKind.Unknown => value is string[] or byte[] or not Array,
            _ => value is not Array,
        };
        if (!fits) throw new ArgumentException("The type of the value object did not match the specified RegistryValueKind or the object could not be properly converted.");
        SetConverted(name, value, kind);
    }

    internal void SetConverted(string name, object value, RegistryValueKind kind)
    {
        if (value is PSObject wrapped) value = wrapped.BaseObject;
        if (kind == RegistryValueKind.Unknown)
            kind = value switch { int => RegistryValueKind.DWord, string[] => RegistryValueKind.MultiString, byte[] => RegistryValueKind.Binary, _ => RegistryValueKind.String };
        var data = LanguagePrimitives.ConvertTo(value, kind switch
        {
            RegistryValueKind.DWord or RegistryValueKind.QWord => typeof(long),
            RegistryValueKind.MultiString => typeof(string[]),
            RegistryValueKind.Binary => typeof(byte[]),
            _ => typeof(string),
        });
        Machine.Call("registry.set", new { key = Writable, name, kind, data });
    }

    public void DeleteValue(string name, bool throwOnMissingValue = true)
    {
        if (throwOnMissingValue && Find(name) == null) throw new PSArgumentException($"Property {name} does not exist at path {Name}.");
        Machine.Call("registry.deleteValue", new { key = Writable, name });
    }

    public SecurityDescriptor GetAccessControl() => SecurityDescriptor.Read(@"HKLM:\" + key);
    public void SetAccessControl(SecurityDescriptor security) => security.Write(@"HKLM:\" + Writable, false);
    public void Close() => closed = key != "";
    public void Dispose() => Close();
    public override string ToString() => Name;
}

[Shadows("Microsoft.Win32.Registry")]
public static class Registry
{
    public static RegistryKey LocalMachine => new("");
    public static object GetValue(string key, string name, object defaultValue) => LocalMachine.OpenSubKey(RegistryKey.Normalize(key))?.GetValue(name, defaultValue);
}

public sealed class RegistryTypeParameter
{
    [Parameter] public RegistryValueKind Type { get; set; }
}

[CmdletProvider("Registry", ProviderCapabilities.ShouldProcess)]
public sealed class RegistryProvider : NavigationCmdletProvider, IDynamicPropertyCmdletProvider
{
    static RegistryKey Key(string path, bool writable = true) => new(RegistryKey.Normalize(path), writable);

    void Attempt(string path, Action action)
    {
        try { action(); }
        catch (Exception error) when (error is UnauthorizedAccessException or System.IO.IOException or ArgumentException)
        {
            WriteError(new ErrorRecord(error, error.GetType().FullName, error is ArgumentException ? ErrorCategory.InvalidArgument : ErrorCategory.WriteError, path));
        }
    }

    protected override Collection<PSDriveInfo> InitializeDefaultDrives() => [new PSDriveInfo("HKLM", ProviderInfo, "HKEY_LOCAL_MACHINE", "", null)];
    protected override bool IsValidPath(string path) => true;
    // The root is asked for while a runspace opens, before there is a machine to ask.
    protected override bool ItemExists(string path) => RegistryKey.Normalize(path) == "" || Key(path).Exists;
    // The default asks whether the key exists, and PowerShell calls this many times for each part of a path.
    protected override string GetChildName(string path) => path.TrimEnd('/', '\\').Split('/', '\\')[^1];
    protected override bool IsItemContainer(string path) => ItemExists(path);
    protected override bool HasChildItems(string path) => Key(path).GetSubKeyNames().Length > 0;
    protected override void GetItem(string path) => WriteItemObject(Key(path, false), path, true);
    protected override void RemoveItem(string path, bool recurse) => Attempt(path, () => Machine.Call("registry.deleteKey", new { key = RegistryKey.Normalize(path) }));

    protected override void GetChildItems(string path, bool recurse)
    {
        foreach (var child in Key(path).GetSubKeyNames().Select(name => MakePath(path, name)))
        {
            GetItem(child);
            if (recurse) GetChildItems(child, true);
        }
    }

    protected override void GetChildNames(string path, ReturnContainers containers)
    {
        foreach (var name in Key(path).GetSubKeyNames()) WriteItemObject(name, MakePath(path, name), true);
    }

    // With -Force the real provider replaces an existing key by an empty one.
    protected override void NewItem(string path, string type, object value) => Attempt(path, () =>
    {
        if (ItemExists(path) && !Force) throw new System.IO.IOException("A key in this path already exists.");
        if (!Force && !ItemExists(GetParentPath(path, ""))) throw new System.IO.IOException("The registry key at the specified path does not exist.");
        if (ItemExists(path)) RemoveItem(path, true);
        Machine.Call("registry.createKey", new { key = RegistryKey.Normalize(path) });
        WriteItemObject(Key(path), path, true);
    });

    public void GetProperty(string path, Collection<string> names) => Attempt(path, () =>
    {
        var all = Key(path).ToProperties();
        var picked = names?.Count > 0 ? new PSObject() : all;
        foreach (var name in names ?? [])
        {
            var matches = all.Properties.Match(name);
            if (matches.Count == 0 && !name.Contains('*')) throw new PSArgumentException($"Property {name} does not exist at path {Key(path).Name}.");
            foreach (var match in matches) picked.Properties.Add(match);
        }
        if (picked.Properties.Any()) WritePropertyObject(picked, path);
    });

    public void SetProperty(string path, PSObject values) => Attempt(path, () =>
    {
        foreach (var value in values.Properties)
        {
            var kind = (DynamicParameters as RegistryTypeParameter)?.Type ?? RegistryValueKind.Unknown;
            if (kind == RegistryValueKind.Unknown && Key(path).GetValue(value.Name) != null) kind = Key(path).GetValueKind(value.Name);
            Key(path).SetConverted(value.Name, value.Value, kind);
        }
    });

    public void NewProperty(string path, string name, string type, object value) => Attempt(path, () =>
    {
        if (!Force && Key(path).GetValue(name) != null) throw new System.IO.IOException("The property already exists.");
        Key(path).SetConverted(name, value, string.IsNullOrEmpty(type) ? RegistryValueKind.Unknown : Enum.Parse<RegistryValueKind>(type, true));
        GetProperty(path, [name]);
    });

    public void RemoveProperty(string path, string name) => Attempt(path, () => Key(path).DeleteValue(name));
    public void ClearProperty(string path, Collection<string> names) => throw new PSNotSupportedException();
    public void RenameProperty(string path, string from, string to) => throw new PSNotSupportedException();
    public void CopyProperty(string path, string name, string toPath, string toName) => throw new PSNotSupportedException();
    public void MoveProperty(string path, string name, string toPath, string toName) => throw new PSNotSupportedException();
    public object SetPropertyDynamicParameters(string path, PSObject values) => new RegistryTypeParameter();
    public object GetPropertyDynamicParameters(string path, Collection<string> names) => null;
    public object ClearPropertyDynamicParameters(string path, Collection<string> names) => null;
    public object NewPropertyDynamicParameters(string path, string name, string type, object value) => null;
    public object RemovePropertyDynamicParameters(string path, string name) => null;
    public object RenamePropertyDynamicParameters(string path, string from, string to) => null;
    public object CopyPropertyDynamicParameters(string path, string name, string toPath, string toName) => null;
    public object MovePropertyDynamicParameters(string path, string name, string toPath, string toName) => null;
}
