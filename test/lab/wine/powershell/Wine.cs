// Joins a PowerShell under Wine to the lab, and asks Wine's service manager what CIM would.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Management.Automation;
using System.Net;
using System.Net.Sockets;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text;
using Microsoft.Win32;

namespace Lab;

public static class Wine
{
    public static void Join()
    {
        var words = File.ReadAllText(@"C:\windows\lab-line").Split(' ');
        var client = new TcpClient(AddressFamily4) { NoDelay = true };
        client.Connect(IPAddress.Loopback, int.Parse(words[0]));
        var line = client.GetStream();
        line.Write(Encoding.ASCII.GetBytes($"{words[1]} powershell\n"));
        Machine.Listen(line, line);

        // PowerShell looks in its built-in accelerators before any assembly, and has no public way to add to them.
        var accelerators = (Dictionary<string, Type>)typeof(PSObject).Assembly.GetType("System.Management.Automation.TypeAccelerators")
            .GetField("builtinTypeAccelerators", BindingFlags.Static | BindingFlags.NonPublic).GetValue(null);
        foreach (var twin in new[] { typeof(Twins.File), typeof(Twins.Directory) })
            accelerators[$"IO.{twin.Name}"] = accelerators[$"System.IO.{twin.Name}"] = twin;
        accelerators["Net.WebRequest"] = accelerators["System.Net.WebRequest"] = typeof(Shadows.WebRequest);
        // Reading the profile may have resolved those names already.
        ((System.Collections.IDictionary)typeof(PSObject).Assembly.GetType("System.Management.Automation.Language.TypeCache")
            .GetField("s_cache", BindingFlags.Static | BindingFlags.NonPublic).GetValue(null)).Clear();
        WriteRegistryFacts();
    }

    const System.Net.Sockets.AddressFamily AddressFamily4 = System.Net.Sockets.AddressFamily.InterNetwork;

    /// Wine has no edition, boot count or servicing, so the model's values go into the real registry.
    public static void WriteRegistryFacts()
    {
        var facts = Machine.Call("registry.facts");
        foreach (string key in Machine.Field<object[]>(facts, "absent")) Registry.LocalMachine.DeleteSubKeyTree(key, false);
        foreach (var entry in Machine.Field<object[]>(facts, "present"))
        {
            var name = Machine.Field<string>(entry, "key");
            using var key = Registry.LocalMachine.OpenSubKey(name, true) ?? Registry.LocalMachine.CreateSubKey(name);
            foreach (var value in Machine.Field<object[]>(entry, "values"))
            {
                var data = Machine.Field<object>(value, "data");
                key.SetValue(Machine.Field<string>(value, "name"), data is object[] list ? list.Cast<string>().ToArray() : data,
                    Enum.Parse<RegistryValueKind>(Machine.Field<string>(value, "kind")));
            }
        }
    }

    /// The fields of SERVICE_STATUS_PROCESS, or null if there is no such service.
    public static uint[] QueryService(string name)
    {
        var manager = OpenSCManagerW(null, null, 1);
        var service = OpenServiceW(manager, name, 4);
        var status = new uint[9];
        var found = service != IntPtr.Zero && QueryServiceStatusEx(service, 0, status, 36, out _);
        if (service != IntPtr.Zero) CloseServiceHandle(service);
        CloseServiceHandle(manager);
        return found ? status : null;
    }

    [DllImport("advapi32", CharSet = CharSet.Unicode)] static extern IntPtr OpenSCManagerW(string machine, string database, uint access);
    [DllImport("advapi32", CharSet = CharSet.Unicode)] static extern IntPtr OpenServiceW(IntPtr manager, string name, uint access);
    [DllImport("advapi32")] static extern bool QueryServiceStatusEx(IntPtr service, int level, [Out] uint[] status, int size, out int needed);
    [DllImport("advapi32")] static extern bool CloseServiceHandle(IntPtr handle);
}
