// The Cert: drive, which has only LocalMachine\Root.
using System;
using System.Collections.Generic;
using System.Collections.ObjectModel;
using System.Linq;
using System.Management.Automation;
using System.Management.Automation.Provider;
using System.Security.Cryptography.X509Certificates;

namespace Lab;

// Under Wine, PowerShell's own provider is there too, and Remove-Item would find it by a shared name.
[CmdletProvider("LabCertificate", ProviderCapabilities.ShouldProcess)]
public sealed class CertificateProvider : NavigationCmdletProvider
{
    const string Store = "LOCALMACHINE/ROOT";

    static string Normal(string path) => path.Replace('\\', '/').Trim('/').ToUpperInvariant();

    static bool IsStore(string path) => Normal(path) == Store;

    static Dictionary<string, byte[]> ByPath() => ((object[])Machine.Call("certificates.list"))
        .ToDictionary(entry => $"{Store}/{Machine.Field<string>(entry, "Thumbprint")}", entry => Machine.Field<byte[]>(entry, "Der"));

    protected override Collection<PSDriveInfo> InitializeDefaultDrives() => [new PSDriveInfo("Cert", ProviderInfo, System.IO.Path.DirectorySeparatorChar.ToString(), "", null)];
    protected override bool IsValidPath(string path) => true;
    protected override bool IsItemContainer(string path) => Normal(path) is "" or "LOCALMACHINE" or Store;
    protected override bool ItemExists(string path) => IsItemContainer(path) || ByPath().ContainsKey(Normal(path));
    protected override bool HasChildItems(string path) => IsItemContainer(path);

    protected override void GetItem(string path) =>
        WriteItemObject(IsItemContainer(path) ? path : new X509Certificate2(ByPath()[Normal(path)]), path, IsItemContainer(path));

    protected override void GetChildItems(string path, bool recurse)
    {
        if (IsStore(path)) foreach (var child in ByPath().Keys) GetItem(child);
    }

    protected override void RemoveItem(string path, bool recurse)
    {
        if (IsItemContainer(path)) throw new PSNotSupportedException("A certificate store cannot be removed.");
        Machine.Call("certificates.remove", new { thumbprint = Normal(path)[(Store.Length + 1)..] });
    }
}
