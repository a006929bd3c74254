// Decides what a script can name: cmdlets, stand-ins, providers and the .NET types that are shadowed.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Management.Automation;
using System.Management.Automation.Language;
using System.Management.Automation.Runspaces;
using System.Reflection;
using Microsoft.PowerShell.Commands;

namespace Lab;

static class Session
{
    // The other management cmdlets would act on the machine that runs the lab.
    static readonly string[] managementNouns = ["Item", "ChildItem", "ItemProperty", "ItemPropertyValue", "Content", "Path", "Location", "PSDrive", "PSProvider"];
    static readonly string[] withheld =
    [
        "Get-Uptime", "Join-String", "Test-Json", "Get-Error", "Remove-Alias", "Get-SecureRandom", "ConvertTo-CliXml", "ConvertFrom-CliXml",
        "Invoke-Item", "Start-Job", "Import-Module", "Enter-PSSession", "New-PSSession", "Send-MailMessage",
    ];

    public static InitialSessionState Create(string[] standInFiles)
    {
        ShadowTypes();
        PSStyle.Instance.OutputRendering = OutputRendering.PlainText;
        System.Text.Encoding.RegisterProvider(System.Text.CodePagesEncodingProvider.Instance);

        var cmdlets = new Dictionary<string, Type>();
        foreach (var (name, type) in Cmdlets(typeof(GetItemCommand)).Where(c => managementNouns.Contains(c.Name.Split('-')[1]))
            .Concat(Cmdlets(typeof(WriteOutputCommand))).Concat(Cmdlets(typeof(Session))))
            cmdlets[name] = type;

        var state = InitialSessionState.CreateDefault2();
        state.Commands.Add(cmdlets.Select(cmdlet => new SessionStateCmdletEntry(cmdlet.Key, cmdlet.Value, null)));
        foreach (var name in withheld) state.Commands.Remove(name, typeof(SessionStateCmdletEntry));
        state.Providers.Add(new SessionStateProviderEntry("Registry", typeof(RegistryProvider), null));
        state.Providers.Add(new SessionStateProviderEntry("LabCertificate", typeof(CertificateProvider), null));
        foreach (var file in standInFiles)
            foreach (var function in Functions(file))
                state.Commands.Add(new SessionStateFunctionEntry(function.Name, Definition(function)));
        foreach (var (alias, command) in new[]
        {
            ("Invoke-NativeProgram", "Invoke-LabProgram"), ("Test-Administrator", "Test-LabAdministrator"), ("sc", "Set-Content"),
            ("cp", "Copy-Item"), ("mv", "Move-Item"), ("ps", "Get-Process"), ("kill", "Stop-Process"), ("tee", "Tee-Object"), ("write", "Write-Output"),
            ("ls", "Get-ChildItem"), ("cat", "Get-Content"), ("rm", "Remove-Item"), ("sleep", "Start-Sleep"), ("sort", "Sort-Object"),
        })
            state.Commands.Add(new SessionStateAliasEntry(alias, command));
        return state;
    }

    static IEnumerable<(string Name, Type Type)> Cmdlets(Type neighbour) =>
        from type in neighbour.Assembly.GetExportedTypes()
        let cmdlet = type.GetCustomAttribute<CmdletAttribute>(false)
        where cmdlet != null
        select ($"{cmdlet.VerbName}-{cmdlet.NounName}", type);

    static string Definition(FunctionDefinitionAst function) =>
        (function.Parameters == null ? "" : $"param({string.Join(", ", function.Parameters)})") + function.Body.Extent.Text[1..^1];

    static IEnumerable<FunctionDefinitionAst> Functions(string file)
    {
        var script = Parser.ParseFile(file, out _, out var errors);
        if (errors.Length > 0) throw new ParseException(errors);
        return script.EndBlock.Statements.OfType<FunctionDefinitionAst>();
    }

    // PowerShell looks in its built-in accelerators before any assembly, and has no public way to add to them.
    static void ShadowTypes()
    {
        var accelerators = (Dictionary<string, Type>)typeof(PSObject).Assembly.GetType("System.Management.Automation.TypeAccelerators")
            .GetField("builtinTypeAccelerators", BindingFlags.Static | BindingFlags.NonPublic).GetValue(null);
        foreach (var type in typeof(Session).Assembly.GetExportedTypes())
            foreach (var shadow in type.GetCustomAttributes<ShadowsAttribute>())
                accelerators[shadow.Name] = accelerators["System." + shadow.Name] = type;
    }
}
