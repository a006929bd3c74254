// The worker's line to the Windows model in Node: JSON lines on a pair of streams.
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.IO;
using System.Linq;
using System.Management.Automation;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Threading;

namespace Lab;

/// Makes the class answer in scripts to the name of a .NET type.
[AttributeUsage(AttributeTargets.Class, AllowMultiple = true, Inherited = false)]
sealed class ShadowsAttribute(string name) : Attribute
{
    public string Name => name;
}

public static class Machine
{
    static Stream output;
    static readonly BlockingCollection<JsonElement> inbox = new();
    static readonly object oneCall = new();

    internal static void Listen(Stream from, Stream to)
    {
        output = to;
        Listen(from);
    }

    static void Listen(Stream from) => new Thread(() =>
    {
        using var input = new StreamReader(from, Encoding.UTF8);
        while (input.ReadLine() is string line) inbox.Add(JsonDocument.Parse(line).RootElement);
        // The lab is gone, and a script may be asleep.
        System.Diagnostics.Process.GetCurrentProcess().Kill();
    }) { IsBackground = true }.Start();

    internal static JsonElement Receive() => inbox.Take();

    internal static void Send(JsonObject message)
    {
        var bytes = Encoding.UTF8.GetBytes(message.ToJsonString() + "\n");
        lock (output) output.Write(bytes);
    }

    /// Calls a handler of the model. A Windows error arrives as the exception that .NET makes of it.
    public static object Call(string name, object arguments = null)
    {
        JsonElement reply;
        lock (oneCall)
        {
            Send(new JsonObject { ["call"] = name, ["arguments"] = ToJson(arguments) });
            reply = Receive();
        }
        if (reply.TryGetProperty("error", out var error))
            throw Failure(reply.GetProperty("code").GetInt32(), error.GetString());
        return reply.TryGetProperty("result", out var result) ? FromJson(result) : null;
    }

    internal static void Notify(string name, object arguments) =>
        Send(new JsonObject { ["notify"] = name, ["arguments"] = ToJson(arguments) });

    internal static T Field<T>(object record, string name) => (T)((PSObject)record).Properties[name]?.Value;

    /// The body of a stand-in cmdlet: the handler of the same name gets its parameters and gives its output.
    /// `methods` are script blocks that each output object, and each object in its lists, gets as methods.
    public static void Forward(PSCmdlet cmdlet, Hashtable methods = null)
    {
        var name = cmdlet.MyInvocation.MyCommand.Name;
        var parameters = new Hashtable(cmdlet.MyInvocation.BoundParameters)
        {
            ["ProgressPreference"] = cmdlet.GetVariableValue("ProgressPreference")?.ToString(),
        };
        object result;
        try { result = Call(name, parameters); }
        catch (SystemException error)
        {
            var category = error is UnauthorizedAccessException ? ErrorCategory.PermissionDenied
                : error is FileNotFoundException ? ErrorCategory.ObjectNotFound : ErrorCategory.InvalidOperation;
            cmdlet.WriteError(new ErrorRecord(error, name, category, null));
            return;
        }
        foreach (var item in result as object[] ?? (result == null ? [] : [result]))
        {
            if (methods != null) AddMethods(item, methods);
            cmdlet.WriteObject(item);
        }
    }

    static void AddMethods(object item, Hashtable methods)
    {
        if (item is not PSObject record) return;
        foreach (DictionaryEntry method in methods) record.Methods.Add(new PSScriptMethod((string)method.Key, (ScriptBlock)method.Value));
        foreach (var nested in record.Properties.Select(property => property.Value).OfType<object[]>().SelectMany(items => items))
            AddMethods(nested, methods);
    }

    static Exception Failure(int code, string message) => code switch
    {
        0 => new InvalidOperationException(message),
        2 => new FileNotFoundException(message),
        3 => new DirectoryNotFoundException(message),
        5 => new UnauthorizedAccessException(message),
        123 => new ArgumentException(message),
        206 => new PathTooLongException(message),
        _ => new IOException(message, unchecked((int)0x80070000) | code),
    };

    static JsonNode ToJson(object value) => value switch
    {
        null => null,
        PSObject { BaseObject: PSCustomObject } record => Record(record.Properties.Select(p => (p.Name, p.Value))),
        PSObject wrapped => ToJson(wrapped.BaseObject),
        string text => text,
        bool flag => flag,
        SwitchParameter flag => flag.IsPresent,
        byte or short or ushort or int or uint or long or ulong or double => Convert.ToDouble(value),
        byte[] bytes => new JsonObject { ["$bytes"] = Convert.ToBase64String(bytes) },
        IDictionary map => Record(map.Keys.Cast<object>().Select(key => (key.ToString(), map[key]))),
        IEnumerable items => new JsonArray(items.Cast<object>().Select(ToJson).ToArray()),
        _ when value.GetType().Name.Contains("AnonymousType") =>
            Record(value.GetType().GetProperties().Select(p => (p.Name, p.GetValue(value)))),
        _ => value.ToString(),
    };

    static JsonObject Record(System.Collections.Generic.IEnumerable<(string Name, object Value)> fields)
    {
        var record = new JsonObject();
        foreach (var field in fields) record[field.Name] = ToJson(field.Value);
        return record;
    }

    static object FromJson(JsonElement value)
    {
        switch (value.ValueKind)
        {
            case JsonValueKind.String: return value.GetString();
            case JsonValueKind.True or JsonValueKind.False: return value.GetBoolean();
            case JsonValueKind.Number:
                return value.TryGetInt32(out var small) ? small : value.TryGetInt64(out var large) ? large : (object)value.GetDouble();
            case JsonValueKind.Array: return value.EnumerateArray().Select(FromJson).ToArray();
            case JsonValueKind.Object: break;
            default: return null;
        }
        if (value.TryGetProperty("$bytes", out var bytes)) return bytes.GetBytesFromBase64();
        if (value.TryGetProperty("$date", out var date)) return DateTimeOffset.FromUnixTimeMilliseconds(date.GetInt64()).LocalDateTime;
        if (value.TryGetProperty("$enum", out var type))
            return Enum.Parse(typeof(Machine).Assembly.GetType("Lab." + type.GetString(), true), value.GetProperty("name").GetString(), true);
        var record = new PSObject();
        foreach (var field in value.EnumerateObject()) record.Properties.Add(new PSNoteProperty(field.Name, FromJson(field.Value)));
        return record;
    }
}
