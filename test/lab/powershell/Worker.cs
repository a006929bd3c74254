// Plays one powershell.exe after another, each in a fresh runspace, to spare the cost of starting pwsh.
using System;
using System.Collections;
using System.Linq;
using System.Management.Automation;
using System.Management.Automation.Runspaces;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Lab;

public static class Worker
{
    internal static Terminal Terminal;

    public static void Run(string[] standInFiles)
    {
        Machine.Listen(Console.OpenStandardInput(), Console.OpenStandardOutput());
        Console.SetOut(System.IO.TextWriter.Null);
        var commands = Session.Create(standInFiles);
        while (true)
        {
            Terminal = new Terminal();
            using var runspace = RunspaceFactory.CreateRunspace(Terminal, commands);
            runspace.ThreadOptions = PSThreadOptions.UseCurrentThread;
            runspace.Open();
            Machine.Send(new JsonObject { ["ready"] = true });
            var request = Machine.Receive();
            Prepare(runspace, request);
            var exitCode = Execute(runspace, request);
            ModuleLogging.Set(runspace, false);
            Shadows.FileStream.AbandonAll();
            Terminal.Finish();
            Machine.Send(new JsonObject { ["exit"] = (uint)exitCode });
        }
    }

    static void Prepare(Runspace runspace, JsonElement request)
    {
        Paths.Root = request.GetProperty("drive").GetString();
        foreach (string name in Environment.GetEnvironmentVariables().Keys) Environment.SetEnvironmentVariable(name, null);
        foreach (var variable in request.GetProperty("env").EnumerateObject())
            // Windows ignores the case of these names. The usual spellings have to do here.
            foreach (var name in new[] { variable.Name, variable.Name.ToUpperInvariant(), variable.Name.ToLowerInvariant() })
                Environment.SetEnvironmentVariable(name, variable.Value.GetString());
        var culture = new System.Globalization.CultureInfo(request.GetProperty("culture").GetString());
        Terminal.Begin(request.GetProperty("xmlErrors").GetBoolean(), request.GetProperty("xmlBlocks").GetInt32(), culture);

        var state = runspace.SessionStateProxy;
        state.Drive.New(new PSDriveInfo("C", state.Provider.GetOne("FileSystem"), Paths.Root, "", null), "global");
        state.Path.SetLocation(Environment.GetEnvironmentVariable("USERPROFILE"));
        Environment.CurrentDirectory = Paths.Local(Environment.GetEnvironmentVariable("USERPROFILE"));
        state.SetVariable("ErrorView", ErrorView.NormalView);
        state.SetVariable("PSModuleAutoLoadingPreference", PSModuleAutoLoadingPreference.None);
        var versions = (Hashtable)state.GetVariable("PSVersionTable");
        versions["PSVersion"] = new Version(5, 1, request.GetProperty("build").GetInt32(), 1);
        versions["PSEdition"] = "Desktop";
        // Where 5.1's defaults differ from 7's.
        var defaults = (IDictionary)state.GetVariable("PSDefaultParameterValues");
        defaults["Out-File:Encoding"] = "Unicode";
        foreach (var verb in new[] { "Get", "Set", "Add" }) defaults[$"{verb}-Content:Encoding"] = ScriptFiles.Ansi;
        defaults["ConvertFrom-Json:NoEnumerate"] = true;
        defaults["ConvertFrom-Json:DateKind"] = "String";
        if (request.GetProperty("clockOffsetMs").GetInt64() is var offset and not 0)
            defaults["Get-Date:Date"] = ScriptBlock.Create($"[DateTime]::Now.AddMilliseconds({offset})");
        ScriptFiles.Policy = request.GetProperty("executionPolicy").GetString();
        NativeCommands.Install(state.InvokeCommand);
        ModuleLogging.Set(runspace, request.GetProperty("moduleLogging").GetBoolean());
        if (request.GetProperty("constrained").GetBoolean()) state.LanguageMode = PSLanguageMode.ConstrainedLanguage;
    }

    static int Execute(Runspace runspace, JsonElement request)
    {
        using var shell = PowerShell.Create(runspace);
        shell.AddScript(request.GetProperty("script").GetString());
        shell.Commands.Commands[0].MergeMyResults(PipelineResultTypes.Error, PipelineResultTypes.Output);
        shell.AddCommand("Out-Default");
        try
        {
            var input = request.GetProperty("input").EnumerateArray().Select(line => line.GetString()).ToArray();
            // Only a pipeline that goes into the history leaves its $? behind.
            shell.Invoke(input, new PSInvocationSettings { AddToHistory = true });
            return Terminal.ExitCode ?? (runspace.SessionStateProxy.GetVariable("?") is true ? 0 : 1);
        }
        catch (Exception error)
        {
            if (Terminal.ExitCode is int code) return code;
            var record = (error as IContainsErrorRecord)?.ErrorRecord;
            Terminal.UI.WriteErrorLine($"{record?.ToString() ?? error.Message}\n{record?.InvocationInfo?.PositionMessage}\n" +
                $"    + CategoryInfo          : {record?.CategoryInfo}\n    + FullyQualifiedErrorId : {record?.FullyQualifiedErrorId}");
            return 1;
        }
    }
}
