// The Module Logging policy, and the JSON reader with which a script keeps text out of its log.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Management.Automation;
using System.Management.Automation.Internal;
using System.Management.Automation.Runspaces;
using System.Reflection;

namespace Lab;

/// Each step of parameter binding is a chance to read what a cmdlet has been given.
sealed class ModuleLogging : TraceListener
{
    const BindingFlags Hidden = BindingFlags.Instance | BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;
    static readonly PSTraceSource binding = (PSTraceSource)typeof(PSObject).Assembly
        .GetType("System.Management.Automation.ParameterBinderBase").GetField("bindingTracer", Hidden).GetValue(null);
    readonly HashSet<string> written = [];
    object context;

    public static void Set(Runspace runspace, bool on)
    {
        binding.Listeners.Clear();
        if (on) binding.Listeners.Add(new ModuleLogging { context = Read(runspace, "GetExecutionContext") });
        binding.Options = on ? PSTraceSourceOptions.All : PSTraceSourceOptions.None;
    }

    static object Read(object target, string name) => target?.GetType().GetProperty(name, Hidden).GetValue(target);

    public override void Write(string message) { }

    public override void WriteLine(string message)
    {
        var processor = Read(context, "CurrentCommandProcessor");
        if (Read(processor, "CommandInfo") is not CmdletInfo cmdlet) return;
        var invocation = (InvocationInfo)typeof(InternalCommand).GetProperty("MyInvocation", Hidden).GetValue(Read(processor, "Command"));
        foreach (var (name, value) in invocation.BoundParameters.ToArray())
        {
            var text = LanguagePrimitives.GetEnumerable(value) is { } items ? string.Join(", ", items.Cast<object>()) : value?.ToString();
            var line = $"ParameterBinding({cmdlet.Name}): name=\"{name}\"; value=\"{text}\"";
            if (written.Add(line)) Machine.Call("events.logParameter", new { line });
        }
    }
}

/// In 5.1 a date in JSON stays a string.
[Shadows("Microsoft.PowerShell.Commands.JsonObject")]
public static class JsonObject51
{
    static readonly MethodInfo parse = typeof(Microsoft.PowerShell.Commands.JsonObject)
        .GetMethods(BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic)
        .Single(method => method.Name == "ConvertFromJson" && method.GetParameters().Length == 5);

    public static object ConvertFromJson(string input, out ErrorRecord error)
    {
        object[] arguments = [input, false, 1024, Microsoft.PowerShell.Commands.JsonDateKind.String, null];
        var result = parse.Invoke(null, arguments);
        error = (ErrorRecord)arguments[4];
        return result;
    }
}
