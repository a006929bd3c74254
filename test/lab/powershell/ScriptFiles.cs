// Script files as 5.1 takes them: under the execution policy, and as ANSI unless they begin with a BOM.
using System.IO;
using System.Management.Automation;
using System.Management.Automation.Language;
using System.Reflection;
using System.Text;

namespace Lab;

public static class ScriptFiles
{
    public static string Policy { get; internal set; }
    internal static Encoding Ansi => Encoding.GetEncoding(1252);

    internal static void Admit(CommandLookupEventArgs lookup, ExternalScriptInfo script)
    {
        var path = Paths.Windows(script.Path);
        if (Policy.ToLowerInvariant() is "restricted" or "allsigned")
        {
            var message = CodeGeneration.EscapeSingleQuotedStringContent($"File {path} cannot be loaded. The file {path} is not digitally signed.");
            lookup.CommandScriptBlock = ScriptBlock.Create($"throw [Management.Automation.PSSecurityException]'{message}'");
            return;
        }
        using var reader = new StreamReader(Shadows.File.OpenRead(path), Ansi);
        typeof(ExternalScriptInfo).GetField("_scriptContents", BindingFlags.Instance | BindingFlags.NonPublic).SetValue(script, reader.ReadToEnd());
    }
}
