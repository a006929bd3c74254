// Sends a script's native commands to the lab's programs, and keeps it from Linux's.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Management.Automation;
using System.Management.Automation.Language;
using System.Reflection;

namespace Lab;

public static class NativeCommands
{
    internal static void Install(CommandInvocationIntrinsics commands)
    {
        commands.CommandNotFoundAction = (_, lookup) => Redirect(lookup);
        commands.PostCommandLookupAction = (_, lookup) =>
        {
            if (lookup.Command is ExternalScriptInfo script) ScriptFiles.Admit(lookup, script);
            else if (lookup.Command is ApplicationInfo && !Redirect(lookup))
                lookup.CommandScriptBlock = ScriptBlock.Create("throw [Management.Automation.CommandNotFoundException]'This is not a Windows program.'");
        };
    }

    static bool Redirect(CommandLookupEventArgs lookup)
    {
        if (Machine.Call("program.find", new { name = Paths.Windows(lookup.CommandName) }) is not string exe) return false;
        lookup.CommandScriptBlock = ScriptBlock.Create(
            "$errorLines = [Collections.Generic.List[string]]::new();" +
            $"[Lab.NativeCommands]::Run($ExecutionContext, '{CodeGeneration.EscapeSingleQuotedStringContent(exe)}', $args, $errorLines);" +
            "foreach ($line in $errorLines) { Write-Error -Message $line -ErrorId NativeCommandError }");
        typeof(ScriptBlock).GetProperty("LanguageMode", Hidden).SetValue(lookup.CommandScriptBlock, PSLanguageMode.FullLanguage);
        return true;
    }

    public static object Start(string exe, string line, int timeoutSeconds)
    {
        var result = Machine.Call("program.run", new { exe = Paths.Windows(exe), line, timeoutSeconds, env = Environment.GetEnvironmentVariables() });
        if (Machine.Field<object>(result, "StartError") is int code)
            throw new System.ComponentModel.Win32Exception(code, Machine.Field<string>(result, "Message"));
        return result;
    }

    public static string[] Run(EngineIntrinsics engine, string exe, object[] arguments, List<string> errorLines)
    {
        // As 5.1 does: empty arguments are dropped, and quotes inside one are not escaped.
        var line = string.Join(' ', Flatten(arguments).Where(text => text != "").Select(text => HasBareSpace(text) ? $"\"{text}\"" : text));
        var result = Start(exe, line, 0);
        var exitCode = Machine.Field<int>(result, "ExitCode");
        engine.SessionState.PSVariable.Set("global:LASTEXITCODE", exitCode);
        if (exitCode != 0) FailPipeline(engine);
        var stderr = Machine.Field<string>(result, "Stderr");
        if (ErrorsAreRedirected(engine)) errorLines.AddRange(stderr.Split(['\r', '\n'], StringSplitOptions.RemoveEmptyEntries));
        else Worker.Terminal.Error.Write(stderr);
        var stdout = Machine.Field<string>(result, "Stdout").Replace("\r\n", "\n");
        return stdout == "" ? [] : (stdout.EndsWith('\n') ? stdout[..^1] : stdout).Split('\n');
    }

    static IEnumerable<string> Flatten(IEnumerable items) => items.Cast<object>().SelectMany(item =>
        LanguagePrimitives.GetEnumerable(item) is IEnumerable inner ? Flatten(inner) : [item?.ToString() ?? ""]);

    static bool HasBareSpace(string text) => text.Split('"').Where((_, index) => index % 2 == 0).Any(part => part.Any(char.IsWhiteSpace));

    const BindingFlags Hidden = BindingFlags.Instance | BindingFlags.NonPublic;

    // Once a script redirects errors, 5.1 makes one of each line of stderr, and $ErrorActionPreference applies to it.
    static bool ErrorsAreRedirected(EngineIntrinsics engine)
    {
        static object Read(object target, string name) => target?.GetType().GetProperty(name, Hidden).GetValue(target);
        var pipe = Read(typeof(EngineIntrinsics).GetField("_context", Hidden).GetValue(engine), "ShellFunctionErrorOutputPipe");
        return pipe != null && (Read(Read(pipe, "DownstreamCmdlet"), "CommandInfo") as CommandInfo)?.Name != "Out-Default";
    }

    // Makes $? false with no error record, which only the engine's own native commands can do openly.
    static void FailPipeline(EngineIntrinsics engine)
    {
        var target = typeof(EngineIntrinsics).GetField("_context", Hidden).GetValue(engine);
        foreach (var step in new[] { "CurrentCommandProcessor", "CommandRuntime", "PipelineProcessor" })
            target = target.GetType().GetProperty(step, Hidden).GetValue(target);
        target.GetType().GetProperty("ExecutionFailed", Hidden).SetValue(target, true);
    }
}
